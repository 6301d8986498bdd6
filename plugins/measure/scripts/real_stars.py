"""The figures of the manual that compare `measure` with published values.

python plugins/measure/scripts/real_stars.py DATA
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import lcplug

FLARE_REACH_DAYS = 0.02


def with_truth(folder: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each star's row, with its labels as `catalogue_label` and so on; and the events."""
    found = lcplug.measure(folder / "photometry.parquet", catalogue=folder / "labels.csv")
    return found.stars.to_pandas().set_index("id"), found.events.to_pandas()


def eclipses(stars: pd.DataFrame) -> None:
    known = stars.query("catalogue_label in ('planet', 'eb_detached') and n_events >= 3")
    period, depth = (known[n] / known[f"catalogue_{n}"] - 1 for n in ("period_days", "depth_ppm"))
    print(
        f"{len(known)} planets and binaries: period {np.mean(period.abs() < 0.01):.3f}, "
        f"depth {np.mean(depth.abs() < 0.25):.3f}"
    )
    others = stars.query("catalogue_label not in ('planet', 'eb_detached', 'heartbeat')")
    print(f"transits in {len(others)} others: {others.query('transit_snr > 0').index.tolist()}")


def flares(stars: pd.DataFrame, events: pd.DataFrame) -> None:
    counts = {}
    for name, listed in stars["flare_times"][stars["flare_times"] != ""].items():
        own = events[(events["id"] == name) & (events["kind"] == "flare")]
        times = np.array(listed.replace(";", " ").split(), float)[:, None]
        starts, ends = own["start"].to_numpy(), own["end"].to_numpy()
        near = (starts - FLARE_REACH_DAYS < times) & (times < ends + FLARE_REACH_DAYS)
        counts[name] = len(times), near.any(axis=1).sum(), len(own)
    table = pd.DataFrame(counts, ["listed", "found", "ours"]).T
    print(table.groupby(stars["label_source"].str[:7]).sum(), table.nlargest(1, "listed"), sep="\n")
    quiet = stars.query("catalogue_label == 'non_variable'")
    print(f"flares in {len(quiet)} quiet stars: {quiet['flares'].sum():.0f}")


def blends(stars: pd.DataFrame) -> None:
    named = stars[stars["blend_of"] != ""]
    is_catalogued = stars["label_source"].str.contains("Kirk|Gaia|VSX|Nemec|catalog")
    ours, theirs = (is_catalogued[ids].to_numpy() for ids in (named["blend_of"], named.index))
    quiet = stars.query("label == 'non_variable'")
    print(
        f"{len(named)} blends; of {np.sum(ours != theirs)} pairs with one catalogued variable, "
        f"it is the source in {np.sum(ours & ~theirs)}; {quiet['flares'].sum():.0f} flares and "
        f"{quiet['transit_snr'].count()} transits in {len(quiet)} quiet raw curves"
    )


if __name__ == "__main__":
    data = Path(sys.argv[1])
    more, events = with_truth(data / "space_more")
    eclipses(more)
    flares(more, events)
    print(more.query("catalogue_numax_uhz > 0")[["catalogue_numax_uhz", "numax_uhz"]])
    blends(with_truth(data / "tess_raw")[0])
    planet = with_truth(data / "sectors")[0].iloc[0]
    drift = abs(planet["period_days"] / planet["catalogue_period_days"] - 1) * planet["span_days"]
    print(f"WASP-100: {planet['period_days']:.8f} d, which drifts by {1440 * drift:.1f} minutes")
