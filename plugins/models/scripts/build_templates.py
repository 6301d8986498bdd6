"""Learn the RR Lyrae templates of the `ground` plugin from the Stripe 82 stars.

    python plugins/models/scripts/build_templates.py DATA

Stars that are also in `ps1_rrlyrae` are left out, so that those can test the templates.
"""

import json
import sys
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans
from training_sets import read_rows, real_curves

from lcplug_core import Array, LightCurve
from lcplug_ground import templates
from lcplug_ground.fourier import evaluate, series

ORDER = 10
GROUPS = {"rrab": 9, "rrc": 3}
SAME_PERIOD_DAYS = 1e-6
# A group is small, so its periods spread less than those of the stars that will be fitted.
ADDED_LOG_SPREAD = 0.05


def harmonics(curve: LightCurve, period_days: float) -> Array:
    """A series for each band, with the first harmonic in r at phase zero."""
    terms = []
    for name in templates.BANDS:
        own = curve.select(curve.band == name)
        middle, weight = np.median(own.value), 1 / (1 + (own.error / 0.04) ** 2)
        for _ in range(3):
            fit = series(own.time, own.value - middle, weight, 1 / period_days, ORDER, 8.0)
            misfit = np.abs(own.value - middle - evaluate(fit, own.time / period_days))
            weight = weight * (misfit < np.maximum(0.25, 4 * own.error))
        terms.append(fit + middle * (np.arange(ORDER + 1) == 0))
    return np.array(terms) * np.exp(-1j * np.angle(terms[2][1]) * np.arange(ORDER + 1))


def main(data: Path) -> None:
    tested = [float(r["period_days"]) for r in read_rows(data / "ground/ps1_rrlyrae/labels.csv")]
    rows = read_rows(data / "stripe82_rrlyrae" / "labels.csv")
    rows = [
        r
        for r in rows
        if np.abs(np.subtract(tested, float(r["period_days"]))).min() > SAME_PERIOD_DAYS
    ]
    curves, found = real_curves(data, "stripe82_rrlyrae"), []
    for label, count in GROUPS.items():
        own = [row for row in rows if row["label"] == label]
        periods = np.array([float(row["period_days"]) for row in own])
        terms = np.array([harmonics(curves[r["id"]], p) for r, p in zip(own, periods, strict=True)])
        shapes = np.ascontiguousarray(terms[:, 1:4, 1:].mean(axis=1)).view(float)
        places = np.column_stack([shapes, 0.25 * np.log(periods)])
        groups = KMeans(count, n_init=10, random_state=0).fit_predict(places)
        for members in (groups == group for group in range(count)):
            mean, logs = terms[members].mean(axis=0), np.log(periods[members])
            template = {
                "share": members.sum() / len(rows),
                "log_period": logs.mean(),
                "log_period_spread": np.hypot(logs.std(), ADDED_LOG_SPREAD),
                "colours": mean[:, 0].real - mean[2, 0].real,
                "harmonics": np.ascontiguousarray(mean[:, 1:]).view(float),
            }
            found.append(json.dumps({k: np.round(v, 4).tolist() for k, v in template.items()}))
    file = Path(templates.__file__).with_name(templates.FILE)
    file.write_text("[\n" + ",\n".join(found) + "\n]\n", "utf-8")
    print(f"wrote {len(found)} templates from {len(rows)} stars")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
