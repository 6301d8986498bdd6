import subprocess
import sys

import numpy as np
import pytest
from astropy.io import fits
from numpy.testing import assert_allclose

from lcplug_core import read

TIME = np.array([1.0, 2.0, 3.0, 4.0])
STAR = np.array([100.0, 90.0, 105.0, 102.0])
OTHER = np.array([7.0, 8.0, 6.0, 9.0])
CLEAR = np.zeros(4, np.int32)

TESS_MASK = 17087 + 2**12 + 2**17


def spoc(quality):
    """A row for each bit of the quality column, at the time of the bit's number."""
    bits = np.arange(22)
    flux = {"SAP_FLUX": bits + 50.0, "PDCSAP_FLUX": bits + 100.0, "PDCSAP_FLUX_ERR": bits + 1.0}
    return {"TIME": bits * 1.0, **flux, quality: (2**bits).astype(np.int32)}


@pytest.mark.parametrize(
    ("quality", "keywords", "survey", "star", "mask"),
    [
        ("SAP_QUALITY", {"TELESCOP": "Kepler", "KEPLERID": 12}, "kepler", "KIC 12", 1130799),
        (
            "SAP_QUALITY",
            {"TELESCOP": "Kepler", "CAMPAIGN": 0, "KEPLERID": 21},
            "k2",
            "EPIC 21",
            1130799,
        ),
        ("QUALITY", {"TELESCOP": "TESS", "TICID": 7}, "tess", "TIC 7", TESS_MASK),
    ],
)
def test_spoc_files_use_pdcsap_flux_and_their_missions_mask(
    write_fits, quality, keywords, survey, star, mask
):
    (curve,) = read(write_fits(spoc(quality), **keywords))
    assert curve.time.tolist() == [bit for bit in range(22) if not 2**bit & mask]
    assert_allclose(curve.value, curve.time + 100)
    assert_allclose(curve.error, curve.time + 1)
    assert (curve.survey, curve.id, curve.band, curve.notes) == (survey, star, None, ())
    assert curve.dropped == {"quality": mask.bit_count()}


def test_another_column_or_survey_name_keeps_the_mask(write_fits):
    (curve,) = read(write_fits(spoc("QUALITY")), value_column="sap_flux", survey="mine")
    assert_allclose(curve.value, curve.time + 50)
    assert curve.error is None
    assert curve.dropped == {"quality": TESS_MASK.bit_count()}


def test_a_mission_file_needs_no_heavy_library(write_fits):
    code = (
        "import sys, lcplug_core; lcplug_core.read(sys.argv[1]);"
        "print(sorted({'astropy', 'pyarrow', 'pandas'} & set(sys.modules)))"
    )
    command = [sys.executable, "-c", code, write_fits(spoc("QUALITY"))]
    assert subprocess.check_output(command, text=True).strip() == "[]"


PRODUCTS = {
    "qlp": {"TIME": TIME, "SAP_FLUX": STAR, "KSPSAP_FLUX": OTHER, "QUALITY": CLEAR},
    "qlp from sector 56": {"TIME": TIME, "SAP_FLUX": STAR, "DET_FLUX": OTHER, "QUALITY": CLEAR},
    "tglc": {"time": TIME, "psf_flux": OTHER, "aperture_flux": STAR, "TGLC_flags": CLEAR},
    "eleanor": {"TIME": TIME, "RAW_FLUX": OTHER, "CORR_FLUX": STAR, "PCA_FLUX": OTHER},
    "everest": {"TIME": TIME, "FLUX": STAR, "RAW_FERR": OTHER, "OUTLIER": [0, 1, 0, 0]},
    "everest 2": {"TIME": TIME, "FLUX": STAR, "FCOR": OTHER, "FRAW": OTHER, "FRAW_ERR": OTHER},
    "k2varcat": {"TIME": TIME, "APTFLUX": OTHER, "DETFLUX": STAR},
    "corot": {"DATEBARTT": TIME, "REDFLUX": OTHER, "WHITEFLUX": STAR, "STATUS": CLEAR},
}


@pytest.mark.parametrize("product", PRODUCTS)
def test_each_product_gives_the_column_that_keeps_the_variability(write_fits, product):
    (curve,) = read(write_fits(PRODUCTS[product]))
    assert_allclose(curve.value, STAR)
    assert (curve.kind, curve.origin.product) == ("flux", product.split()[0])


@pytest.mark.parametrize("trend", ["trtime", "trend_t"])
def test_k2sc_gets_its_time_trend_back(write_fits, trend):
    columns = {"time": TIME, "flux": np.full(4, 50.0), trend: [10.0, 20.0, 60.0, np.nan]}
    (curve,) = read(write_fits(columns))
    assert_allclose(curve.value, [40, 50, 90])


def test_k2sff_uses_the_best_aperture_without_thruster_firings(write_fits):
    best = {"T": TIME, "FRAW": OTHER, "FCOR": STAR, "ARCLENGTH": OTHER, "MOVING": [0, 0, 1, 0]}
    (curve,) = read(write_fits(best, best | {"FCOR": OTHER}))
    assert_allclose(curve.value, STAR[[0, 1, 3]])


def test_k2sff_text_has_trailing_commas(write):
    (curve,) = read(write("BJD - 2454833, Corrected Flux\n2560.7, 0.95,\n2560.8, 0.92,\n"))
    assert (curve.survey, curve.value.tolist()) == ("k2", [0.95, 0.92])


def test_kepseismic_is_ppm_with_zeros_for_gaps(write_fits):
    (curve,) = read(write_fits({"TIME": TIME, "FLUX": [-500.0, 0, 0, 250]}, ORIGIN="CEA & SSI"))
    assert_allclose(curve.value, [0.9995, 1.00025])
    assert curve.dropped == {"missing": 2}


def test_early_kepseismic_is_an_image(tmp_path):
    header = fits.Header({"ORIGIN": "CEA & SSI", "TTYPE1": "TIME", "TTYPE2": "FLUX"})
    fits.writeto(tmp_path / "a.fits", np.c_[TIME, [-500.0, 0, 0, 250]], header)
    assert_allclose(read(tmp_path / "a.fits")[0].value, [0.9995, 1.00025])


def test_tasoc_is_ppm_and_keeps_points_where_a_jump_was_corrected(write_fits):
    columns = {"TIME": TIME, "FLUX_RAW": STAR, "FLUX_CORR": [-100.0, 0, 5, 100]}
    path = write_fits(columns | {"QUALITY": [8, 2, 0, 0], "PIXEL_QUALITY": [0, 0, 32, 0]})
    assert_allclose(read(path)[0].value, [0.9999, 1.0001])
    assert_allclose(read(path, value_column="FLUX_RAW")[0].value, STAR[[0, 3]])


def test_pathos_drops_its_filler(write_fits):
    flux = [100.0, 1.0, 90.0, 95.0]
    (curve,) = read(write_fits({"TIME": TIME, "PSF_FLUX_COR": flux, "DQUALITY": [0, 0, 0, 32]}))
    assert curve.value.tolist() == [100, 90]
    assert curve.dropped == {"missing": 1, "quality": 1}


def test_cdips_is_magnitudes(write_fits):
    columns = {"TMID_BJD": TIME, "IRM1": OTHER + 1, "PCA1": OTHER, "IRQ1": list("GGXG")}
    (curve,) = read(write_fits(columns))
    assert (curve.kind, curve.value.tolist()) == ("mag", [7, 8, 9])


def test_corot_passes_over_the_raw_table_and_flagged_points(write_fits):
    raw = {"DATETT": TIME, "WHITEFLUX": OTHER}
    (curve,) = read(write_fits(raw, PRODUCTS["corot"] | {"STATUS": [0, 4, 0, 0]}, COROTID=105))
    assert (curve.id, curve.value.tolist()) == ("CoRoT 105", [100, 105, 102])


def test_lightkurves_csv_has_the_users_flux_and_flags_in_binary_digits(write):
    rows = "1,1.0,500,0\n2,1.1,501,10000000000000\n3,1.2,502,100000\n4,1.3,503,10000\n"
    (curve,) = read(write("time,flux,pdcsap_flux,sap_quality\n" + rows))
    assert curve.value.tolist() == [1.0, 1.1, 1.3]


def test_flags_of_an_unknown_mission_are_noted(write):
    path = write("time,flux,quality\n1,5,0\n2,6,32\n3,7,16384\n4,8,256\n")
    assert "--survey" in read(path)[0].notes[0]
    assert read(path, survey="TESS")[0].time.tolist() == [1, 4]


def test_two_products_of_one_star_are_stitched(write_fits, tmp_path):
    write_fits(PRODUCTS["qlp"], name="a.fits", OBJECT="TIC 7", TICID=7)
    write_fits(PRODUCTS["tglc"] | {"time": TIME + 30}, name="b.fits", OBJECT="Gaia 1", TICID="7")
    (curve,) = read(tmp_path, stitch=True)
    assert (curve.id, len(curve)) == ("TIC 7", 8)
