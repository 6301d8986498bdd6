import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import lcplug
from made import STARS, observe

dd = pytest.importorskip("dask.dataframe")
from lcplug_dask.frames import classify_partitions  # noqa: E402

CURVES = [observe(star, id=label) for star, label, _ in STARS]
LONG = pd.concat(pd.DataFrame({"id": c.id, "time": c.time, "flux": c.value}) for c in CURVES)
POINTS = pa.array(
    [[{"time": t, "flux": f} for t, f in zip(c.time, c.value, strict=True)] for c in CURVES]
)
TAGS = pd.arrays.ArrowExtensionArray(pa.array([["new"]] * len(LONG)))
NESTED = pa.table({"id": [c.id for c in CURVES], "points": POINTS})


@pytest.mark.parametrize(
    "made",
    [
        lambda: dd.from_pandas(LONG.sample(frac=1, random_state=0, ignore_index=True), 9),
        lambda: dd.from_pandas(LONG.set_index("id"), 4),
        lambda: dd.from_pandas(LONG.set_index("id"), 4, sort=False).clear_divisions(),
        lambda: dd.from_pandas(NESTED.to_pandas(types_mapper=pd.ArrowDtype), 3),
        lambda: dd.from_pandas(LONG.assign(tags=TAGS).reset_index(drop=True), 7),
        lambda: dd.from_pandas(LONG.set_index("time"), 4),
    ],
    ids=["shuffled", "sorted", "indexed", "nested", "an unrelated list", "by time"],
)
def test_no_star_is_split_and_the_rows_are_those_of_classify(made):
    lazy = classify_partitions(made(), id_column="id")
    found = lazy.compute(scheduler="threads").sort_values("id")
    expected = lcplug.classify(sorted(CURVES, key=lambda curve: curve.id))
    assert found.dtypes.to_dict() == lazy.dtypes.to_dict()
    assert found["p_rrab"].isna().all()
    for name in expected.columns:
        np.testing.assert_equal(found[name].tolist(), expected[name].tolist())


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ({}, "give id_column"),
        ({"id_column": "idd"}, "no column 'idd'"),
        ({"id_column": "id", "time_column": "day"}, "no column 'day'"),
        ({"id_column": "id", "jobs": 2}, "jobs"),
    ],
)
def test_wrong_calls_are_refused_before_any_work(options, says):
    with pytest.raises(lcplug.UsageError, match=says):
        classify_partitions(dd.from_pandas(LONG, 2), **options)
