"""Difference photometry, in the columns that each broker and service gives."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_allclose

from lcplug_core import UnreadableError, read

MJD = 58300 + np.cumsum(np.random.default_rng(0).uniform(0.5, 9, 40))
CHANGE = 0.3 * np.sin(MJD)
REFERENCE_MAG = 16.0
TRUTH = (1 + CHANGE) / np.median(1 + CHANGE) - 1
DIFFERENCE_MAG = REFERENCE_MAG - 2.5 * np.log10(np.abs(CHANGE))
WHOLE_MAG = REFERENCE_MAG - 2.5 * np.log10(1 + CHANGE)
SIGN = np.where(CHANGE > 0, "t", "f")
NJY = 10 ** (0.4 * (31.4 - REFERENCE_MAG))
ALERTS = {"jd": MJD + 2400000.5, "fid": 2, "magpsf": DIFFERENCE_MAG, "sigmapsf": 0.05}
RUBIN = {"midpointMjdTai": MJD, "band": "r"}
DIA = RUBIN | {"diaObjectId": 2**59 + 1, "psfFlux": NJY * CHANGE, "psfFluxErr": 99.0}
SCIENCE = DIA | {"scienceFlux": NJY * (1 + CHANGE)}
WHOLE = {
    "lasair": ALERTS | {"isdiffpos": SIGN, "magnr": REFERENCE_MAG, "distnr": 0.2},
    "fink": {f"i:{k}": v for k, v in (ALERTS | {"isdiffpos": SIGN, "magnr": 16.0}).items()},
    "alerce": ALERTS | {"isdiffpos": np.sign(CHANGE), "magpsf_corr": WHOLE_MAG, "magap": 1.0},
    "alerce, corrected alone": {"mjd": MJD, "magpsf_corr": WHOLE_MAG, "maggaia": 15.0},
    "antares": {"ant_mjd": MJD, "ant_mag": DIFFERENCE_MAG, "ant_mag_corrected": WHOLE_MAG},
    "forced": {
        "jd": MJD + 2400000.5,
        "zpdiff": 26 + MJD % 1,
        "forcediffimflux": CHANGE * 10 ** (0.4 * (26 + MJD % 1 - REFERENCE_MAG)),
        "forcediffimfluxap": 0.0,
        "nearestrefmag": REFERENCE_MAG,
    },
    "dia source": SCIENCE,
    "dia source with a template": DIA | {"templateFlux": NJY},
    "forced source": RUBIN | {"psfFlux": NJY * (1 + CHANGE), "psfDiffFlux": NJY * CHANGE},
    "forced on an object": RUBIN | {"objectId": 7, "psfFlux": NJY * (1 + CHANGE)},
}
SIGNED = {
    "alerts": ALERTS | {"isdiffpos": SIGN},
    "far from any reference": WHOLE["lasair"] | {"distnr": 5.0},
    "lasair's table": {
        "MJD": MJD,
        "unforced_mag": DIFFERENCE_MAG,
        "unforced_mag_status": np.where(CHANGE > 0, "positive", "negative"),
    },
    "dia source": DIA,
}


@pytest.mark.parametrize("container", ["csv", "parquet", "json"])
@pytest.mark.parametrize("source", WHOLE)
def test_the_whole_flux_is_used_where_the_file_allows(tmp_path, source, container):
    table, path = pd.DataFrame(WHOLE[source]), tmp_path / "star"
    options = {"json": {"orient": "records", "double_precision": 15}}.get(container, {})
    getattr(table, f"to_{container}")(path, **options)
    (curve,) = read(path)
    assert_allclose(curve.relative_flux, TRUTH, atol=1e-6)
    assert_allclose(curve.time + curve.origin.time_zero, MJD + 2400000.5, rtol=0, atol=1e-6)


@pytest.mark.parametrize("source", SIGNED)
def test_otherwise_the_sign_is_kept_and_that_is_said(source):
    (curve,) = read(pd.DataFrame(SIGNED[source]))
    assert curve.kind == "difference"
    assert np.corrcoef(curve.value, CHANGE)[0, 1] == pytest.approx(1)
    assert "the sign is kept" in curve.notes[0]


def test_naming_the_difference_column_does_not_lose_the_reference():
    (curve,) = read(pd.DataFrame(WHOLE["fink"]), time_column="i:jd", value_column="i:magpsf")
    assert_allclose(curve.relative_flux, TRUTH)


def test_errors_follow_the_flux_and_limits_are_counted():
    table = pd.DataFrame(WHOLE["lasair"])
    table.loc[:4, ["magpsf", "sigmapsf"]] = np.nan
    (curve,) = read(table)
    assert (curve.dropped, set(curve.band)) == ({"limit": 5}, {"r"})
    assert_allclose(curve.error / curve.value, (0.04605 * np.abs(CHANGE) / (1 + CHANGE))[5:], 1e-3)


def test_a_transient_is_its_own_difference():
    (curve,) = read(pd.DataFrame(ALERTS | {"isdiffpos": 1, "magpsf_corr": np.nan}))
    assert curve.kind == "flux"
    assert_allclose(23.9 - 2.5 * np.log10(curve.value), DIFFERENCE_MAG)


def test_difference_magnitudes_with_no_sign_are_refused():
    with pytest.raises(UnreadableError, match="'magpsf' is a difference magnitude"):
        read(pd.DataFrame(ALERTS))
    assert read(pd.DataFrame(ALERTS), value_kind="mag")[0].kind == "mag"


def test_the_forced_service_has_commas_in_its_header_alone(write):
    table = pd.DataFrame(WHOLE["forced"] | {"procstatus": "56,57"})
    head = "# Requested input R.A. = 36.5 degrees\n# Requested input Dec. = -6.25 degrees\n"
    body = table.to_csv(sep=" ", index=False, header=False)
    (curve,) = read(write(f"{head} {', '.join(table)}\n#\n{body}"))
    assert_allclose(curve.relative_flux, TRUTH, atol=1e-9)
    assert (curve.origin.ra_deg, curve.origin.dec_deg) == (36.5, -6.25)


def rubin_alert(forced):
    points = pd.DataFrame(SCIENCE).to_dict("records")
    history = {"prvDiaSources": points[20:-1], "prvDiaForcedSources": points[:forced] or None}
    return {"diaSourceId": 1, "diaSource": points[-1], **history}


@pytest.mark.parametrize("container", ["parquet", "json", "pandas"])
def test_an_alert_gives_its_longer_history(tmp_path, write, container):
    other = rubin_alert(0)
    for point in (other["diaSource"], *other["prvDiaSources"]):
        point["diaObjectId"] = 5
    pq.write_table(pa.Table.from_pylist([rubin_alert(40), other]), source := tmp_path / "a")
    if container != "parquet":
        as_json = write(json.dumps([rubin_alert(40), other]))
        source = as_json if container == "json" else pd.read_parquet(source)
    first, second = read(source)
    assert (first.id, second.id) == (str(2**59 + 1), "5")
    assert_allclose(first.relative_flux, TRUTH)
    assert second.time.tolist() == MJD[20:].tolist()


def test_a_record_can_be_asked_for_by_name():
    table = pa.Table.from_pylist([rubin_alert(40)])
    assert len(read(table, value_column="prvDiaSources.scienceFlux")[0]) == 19


@pytest.mark.parametrize("layout", ["packet", "lasair", "alerce"])
def test_the_json_of_ztfs_brokers(write, layout):
    points = pd.DataFrame(WHOLE["lasair"]).to_dict("records")
    limit = {"jd": 2458000.5, "fid": 2, "diffmaglim": 20.5}
    document = {
        "packet": {"candidate": points[-1], "prv_candidates": [limit, *points[:-1]]},
        "lasair": {"objectData": {"ramean": 1.0}, "candidates": [limit, *points]},
        "alerce": {"detections": points, "non_detections": [limit, limit]},
    }[layout]
    (curve,) = read(write(json.dumps({"objectId": "ZTF18a", **document})))
    assert curve.id == "ZTF18a"
    assert_allclose(curve.relative_flux, TRUTH)


def test_a_catalogue_with_two_lists_gives_the_forced_one():
    forced = pd.DataFrame(WHOLE["forced source"]).to_dict("records")
    detections = pd.DataFrame(DIA).to_dict("records")[:5]
    row = {"diaObjectId": 9, "ra": 5.0, "dec": 6.0, "diaSource": detections}
    (curve,) = read(pa.Table.from_pylist([row | {"diaObjectForcedSource": forced}]))
    assert (curve.id, curve.origin.ra_deg) == ("9", 5)
    assert_allclose(curve.relative_flux, TRUTH)
