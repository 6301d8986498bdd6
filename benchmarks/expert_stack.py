"""What an expert would assemble: fitsio, nifty-ls, light-curve, a harmonic fit, a forest.

expert_stack.py score TRAIN_SET [TEST_SET]
    accuracy, period recovery and speed; without TEST_SET, five folds grouped by star

`run.py` times it. It needs an environment of its own, since two of these are GPL and lcplug must
not depend on them: numpy pandas pyarrow scikit-learn fitsio nifty-ls light-curve lightkurve
"""

import sys
import time
from pathlib import Path

import light_curve as lc
import nifty_ls
import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import balanced_accuracy_score, f1_score, recall_score
from sklearn.model_selection import StratifiedGroupKFold, cross_val_predict

STATISTICS = lc.Extractor(
    lc.Amplitude(),
    lc.AndersonDarlingNormal(),
    lc.BeyondNStd(1),
    lc.BeyondNStd(2),
    lc.Cusum(),
    lc.Eta(),
    lc.EtaE(),
    lc.ExcessVariance(),
    lc.InterPercentileRange(0.02),
    lc.InterPercentileRange(0.1),
    lc.InterPercentileRange(0.25),
    lc.Kurtosis(),
    lc.LinearTrend(),
    lc.MagnitudePercentageRatio(0.4, 0.05),
    lc.MagnitudePercentageRatio(0.2, 0.1),
    lc.MedianAbsoluteDeviation(),
    lc.MedianBufferRangePercentage(0.1),
    lc.OtsuSplit(),
    lc.PercentAmplitude(),
    lc.ReducedChi2(),
    lc.Skew(),
    lc.StandardDeviation(),
    lc.StetsonK(),
)


def features(t, m, e):
    keep = np.isfinite(t + m + e) & (t > 0) & (m < 29) & (e > 0)
    t, first = np.unique(t[keep], return_index=True)
    t, m, e = t - t[0], m[keep][first], e[keep][first]
    m = m - np.median(m)
    dense = np.median(np.diff(t)) < 0.03 and t[-1] / len(t) < 0.05
    top = 24.4 if dense else 20.0
    spectrum = nifty_ls.lombscargle(
        t, m, e, fmin=1 / t[-1], fmax=top, Nf=int(5 * t[-1] * top), nthreads=1
    )
    frequency, power = spectrum.freq(), np.nan_to_num(spectrum.power)
    if not dense:
        power[
            (abs(frequency / 1.00137 - np.round(frequency / 1.00137)) < 0.006) & (frequency > 0.5)
        ] = 0
    best, out = frequency[power.argmax()], []
    for f in (best, best / 2):
        angle = 2 * np.pi * f * t[:, None] * np.arange(1, 5)
        design = np.hstack([np.sin(angle), np.cos(angle), np.ones((len(t), 1))])
        c = np.linalg.lstsq(design / e[:, None], m / e, rcond=None)[0]
        amp, phase = np.hypot(c[:4], c[4:8]), np.arctan2(-c[:4], c[4:8])
        folded = m[np.argsort(t * f % 1)]
        out += [
            amp[0],
            *amp[1:] / amp[0],
            *(phase[1:3] - [2, 3] * phase[:1]) % (2 * np.pi),
            np.std(m - design @ c) / m.std(),
            np.mean(np.diff(folded) ** 2) / m.var(),
        ]
    bands = [
        power[(frequency >= a) & (frequency < b)].sum() / power.sum()
        for a, b in ((0, 0.3), (0.3, 1), (1, 5), (5, 25))
    ]
    return np.nan_to_num(
        [
            1 / best,
            power.max(),
            power.max() / np.median(power),
            *bands,
            *out,
            *STATISTICS(t, m, e, sorted=True, fill_value=0),
        ],
        posinf=0,
        neginf=0,
    )


def as_magnitudes(t, flux, err):
    level = abs(np.nanmedian(flux))
    flux = flux - np.nanmedian(flux) + level
    noise = (
        err / level if np.isfinite(err).any() else np.full(len(t), np.nanstd(np.diff(flux)) / level)
    )
    return t, -2.5 * np.log10(np.clip(flux / level, 1e-3, None)), 1.086 * noise


def table(folder):
    stars = pd.read_csv(folder / "labels.csv", dtype={"id": str})
    if folder.name == "young":
        stars["label"] = stars.label.str.extract("(dipper|burster)")[0].fillna("other")
    curves = dict(list(pd.read_parquet(folder / "photometry.parquet").groupby("id")))
    rows = []
    for i in stars.id:
        c = curves[i]
        columns = (
            c.reindex(
                columns=["time", "mag", "mag_err"] if "mag" in c else ["time", "flux", "flux_err"]
            )
            .to_numpy(float)
            .T
        )
        rows.append(features(*(columns if "mag" in c else as_magnitudes(*columns))))
    stars["span"] = [np.ptp(curves[i].time[curves[i].time > 0].to_numpy()) for i in stars.id]
    return stars, np.clip(rows, -1e30, 1e30)


def forest():
    return RandomForestClassifier(300, class_weight="balanced", min_samples_leaf=2, random_state=0)


def score(train, test=None):
    start = time.process_time()
    truth, x = table(test or train)
    print(f"{1e3 * (time.process_time() - start) / len(x):.1f} ms a star")
    if test:
        stars, known = table(train)
        predicted = forest().fit(known, stars.label).predict(x)
    else:
        folds = StratifiedGroupKFold(5, shuffle=True, random_state=0)
        predicted = cross_val_predict(
            forest(), x, truth.label, groups=truth.get("star", truth.id), cv=folds
        )
    classes = sorted(set(truth.label))
    for name, metric in (("recall", recall_score), ("F1", f1_score)):
        print(
            name,
            dict(
                zip(
                    classes,
                    metric(truth.label, predicted, labels=classes, average=None).round(2).tolist(),
                    strict=True,
                )
            ),
        )
    if "period_days" in truth:
        ratio = (x[:, 0] / truth.period_days)[truth.period_days < truth.span / 3]
        tolerance = np.where(truth.label[ratio.index] == "rotational", 0.1, 0.01)
        exact, half = abs(ratio - 1) < tolerance, abs(2 * ratio - 1) < tolerance
        print(
            f"of {len(ratio)} periods: right {exact.mean():.3f}; "
            f"right or half {(exact | half).mean():.3f}"
        )
    print(f"balanced accuracy {balanced_accuracy_score(truth.label, predicted):.3f}")


def read_with_fitsio(path):
    import fitsio

    data = fitsio.read(path, ext=1, columns=["TIME", "PDCSAP_FLUX", "PDCSAP_FLUX_ERR"])
    return [data[c].astype(float) for c in ("TIME", "PDCSAP_FLUX", "PDCSAP_FLUX_ERR")]


def read_with_lightkurve(path):
    import lightkurve

    curve = lightkurve.read(path)
    return [np.array(c.value, float) for c in (curve.time, curve.flux, curve.flux_err)]


READERS = {"fitsio": read_with_fitsio, "lightkurve": read_with_lightkurve}


def classifier(paths, read):
    """A function from FITS files to probabilities. It is only timed, so its classes are made up."""

    def measured(files):
        return np.clip([features(*as_magnitudes(*read(p))) for p in files], -1e30, 1e30)

    warm = measured(paths[:40])
    model = forest().fit(warm, np.arange(len(warm)) % 7)
    return lambda files: model.predict_proba(measured(files))


if __name__ == "__main__":
    if len(sys.argv) < 3 or sys.argv[1] != "score":
        sys.exit(__doc__)
    score(*map(Path, sys.argv[2:]))
