import numpy as np
import pytest
import pywt
from hypothesis import given
from hypothesis import strategies as st

from lcplug_core import LightCurve, UsageError
from lcplug_detrend.even_segments import EvenSegments
from lcplug_imaging.pairs import Gadf, Gasf, Markov, Recurrence
from lcplug_imaging.series import Series, Trace
from lcplug_imaging.wavelets import Cwt, WaveletSpectrum
from made import observe, sampling, sawtooth

STEP_DAYS = 0.02
TIME = np.arange(500) * STEP_DAYS
IMAGERS = [Series(), Recurrence(40, threshold=0.2)]
IMAGERS += [kind(pixels) for kind in (Cwt, WaveletSpectrum, Trace) for pixels in (40, 224)]
IMAGERS += [Gasf(), Gadf(), Recurrence(), Gasf(600)]


def noise(seed=0, count=3, size=500):
    walk = np.random.default_rng(seed).normal(size=(count, size)).cumsum(axis=1)
    return ((walk - walk.min()) / np.ptp(walk)).astype(np.float32)


def sine(per_day):
    return np.sin(2 * np.pi * per_day * TIME + 1)[None].astype(np.float32)


@pytest.fixture(scope="module")
def pyts():
    import pyts.approximation
    import pyts.image

    return pyts


@pytest.mark.parametrize("pixels", [50, 224, 500])
def test_gramian_fields_and_recurrence_plots_match_pyts(pyts, pixels):
    series = noise().astype(float)
    for imager, method in ((Gasf, "summation"), (Gadf, "difference")):
        expected = pyts.image.GramianAngularField(pixels, (0, 1), method).transform(series)
        np.testing.assert_allclose(imager(pixels).transform(noise()), expected, atol=2e-5)
    levels = pyts.approximation.PiecewiseAggregateApproximation(None, pixels, False)
    for threshold in (None, 0.1):
        expected = pyts.image.RecurrencePlot(threshold=threshold).transform(
            levels.transform(series)
        )
        found = Recurrence(pixels, threshold).transform(noise())
        assert np.mean(np.abs(found - expected) > 1e-6) <= (1e-4 if threshold else 0)


def test_the_markov_field_is_that_of_pyts_and_bears_a_gap(pyts):
    expected = pyts.image.MarkovTransitionField(50, 5).transform(noise().astype(float))
    np.testing.assert_allclose(Markov(50, 5).transform(noise()), expected, atol=1e-6)
    gapped = np.where(TIME < 4, np.float32(0.5), noise())
    assert np.isfinite(Markov(50).transform(gapped)).all()


@given(st.floats(1.5, 20), st.sampled_from([96, 224]))
def test_a_sines_ridge_is_at_its_frequency_with_no_stripes(per_day, pixels):
    cwt = Cwt(pixels)
    middle = cwt.transform(sine(per_day))[0, :, pixels * 3 // 10 : pixels * 7 // 10]
    ridge = cwt.frequencies_per_day(STEP_DAYS)[middle.argmax(axis=0)]
    assert np.abs(np.log2(ridge / per_day)).max() < 0.55 / cwt.voices
    assert np.ptp(middle.max(axis=0)) < 0.01
    assert middle.max() == pytest.approx(1, abs=0.03)


@given(st.integers(0, 1000), st.integers(60, 300))
def test_the_transform_matches_plain_filtering(seed, size):
    series = noise(seed, 1, size)
    peaks = 0.5 * 2.0 ** -(np.arange(1, 97) / 12)
    ratio = np.fft.rfftfreq(2 * size) / peaks[:, None]
    wavelets = 2 * ratio**20 * np.exp(20 / 3 * (1 - ratio**3))
    spectrum = np.fft.rfft(np.r_[series[0], series[0, ::-1]])
    expected = np.abs(np.fft.ifft(spectrum * wavelets, 2 * size))[:, :size]
    np.testing.assert_allclose(Cwt(size).groundwork(series)[0], expected, atol=1e-4)


def test_the_transform_resembles_that_of_pywavelets():
    chirp = np.sin(2 * np.pi * (2 + 0.3 * TIME) * TIME).astype(np.float32)
    cwt = Cwt(96)
    scales = pywt.frequency2scale("cmor3.0-1.0", cwt.frequencies_per_day(1.0))
    morlet = np.abs(pywt.cwt(chirp, scales, "cmor3.0-1.0")[0]) / np.sqrt(scales)[:, None]
    columns = ((np.arange(96) + 0.5) * 500 / 96).astype(int)
    offsets = cwt.transform(chirp[None])[0].argmax(axis=0) - morlet[:, columns].argmax(axis=0)
    assert np.abs(offsets[15:-15]).max() <= 1


def test_the_spectrums_longest_bar_is_at_the_frequency():
    spectrum = WaveletSpectrum(96)
    longest = spectrum.transform(sine(3.0))[0].sum(axis=1).argmax()
    assert spectrum.frequencies_per_day(STEP_DAYS)[longest] == pytest.approx(3, rel=0.04)


def test_the_trace_draws_a_dip_downwards_at_its_time():
    image = Trace(50).transform(np.float32(np.abs(TIME - 2.1) > 0.05)[None])[0]
    assert image[0].all()
    assert np.flatnonzero(image[-1]).tolist() == [10]


def test_a_gap_is_filled_with_the_median_in_its_place():
    time = sampling(10.5)
    segments = EvenSegments().detrend(observe(sawtooth, time[np.abs(time - 5) > 1]))
    [[series]] = Series().images(segments)
    assert (series.min(), series.max(), len(series)) == (0, 1, 500)
    assert np.ptp(series[202:298]) == 0
    assert series[250] == pytest.approx(np.median(np.r_[series[:200], series[300:]]), abs=0.01)


@pytest.mark.parametrize("times", [[TIME**2], [TIME, TIME[:300]]])
def test_uneven_or_unequal_curves_are_refused(times):
    with pytest.raises(UsageError, match="even_segments"):
        Cwt().images([LightCurve(time, 2 + np.sin(time), kind="flux") for time in times])


@pytest.mark.parametrize("imager", IMAGERS, ids=repr)
def test_an_image_is_finite_and_does_not_depend_on_its_batch(imager):
    series = np.r_[noise(), np.zeros((1, 500), np.float32)]
    images = imager.transform(series)
    assert images.dtype == np.float32
    assert np.isfinite(images).all()
    np.testing.assert_allclose(imager.transform(series[1:2])[0], images[1], atol=1e-4)


@pytest.mark.parametrize("device", ["cpu", "meta", pytest.param("cuda", marks=pytest.mark.cuda)])
@pytest.mark.parametrize("imager", IMAGERS, ids=repr)
def test_the_same_code_runs_on_tensors(imager, device):
    """The meta device holds no values, so anything that came back to the host would fail there."""
    torch = pytest.importorskip("torch")
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("no CUDA device")
    expected, found = imager.transform(noise()), imager.transform(torch.tensor(noise()).to(device))
    assert (found.device.type, found.shape, found.dtype) == (device, expected.shape, torch.float32)
    if device != "meta":
        assert np.mean(np.abs(found.cpu().numpy() - expected) > 1e-3) < 1e-3
