import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

import lcplug
from lcplug_core import UsageError
from lcplug_likeness import index, ranking
from lcplug_likeness.vectors import STEPS
from made import contact, modes, observe, quiet, sampling, sawtooth, write_curve


@pytest.fixture(scope="module")
def curves():
    def made(star, n):
        return observe(lambda t: star(t * (1 + n / 50)), seed=n, id=f"{star.__name__} {n}")

    return [made(star, n) for star in (sawtooth, contact, quiet) for n in range(6)] + [
        made(modes, 0)
    ]


@given(st.integers(0, 2**16), st.lists(st.integers(1, 1500), min_size=2, max_size=3))
def test_distances_and_oddness_are_those_of_all_pairs(seed, sizes):
    random = np.random.default_rng(seed)
    blocks = [random.integers(-900, 900, (min(size, 1200), 7), np.int16) for size in sizes]
    apart = cdist(*[np.concatenate(blocks)] * 2)
    np.testing.assert_allclose(ranking.distances(blocks, blocks[0][0]), apart[0] / STEPS, rtol=1e-5)
    nearest = min(int(np.clip(0.05 * len(apart), 3, 10)), len(apart) - 1)
    reach = np.sort(apart)[:, 1 : nearest + 1].mean(axis=1)
    np.testing.assert_allclose(ranking.oddness(blocks), reach / np.median(reach), rtol=1e-3)


def test_oddness_does_not_saturate_in_a_sample_too_large_for_all_pairs():
    vectors = np.random.default_rng(0).normal(0, 100, (3 * ranking.REFERENCE_STARS, 5))
    vectors[:3, 0] = 2000, 4000, 16000
    scores = ranking.oddness(np.array_split(vectors.astype(np.int16), 4))
    assert np.argsort(-scores)[:3].tolist() == [2, 1, 0]
    assert scores[2] > 3 * scores[1]


def test_the_nearest_share_the_class_by_id_file_or_curve(curves, tmp_path):
    nearest = lcplug.similar(curves, "contact_2", 5)
    assert set(nearest["id"]) == {f"contact {n}" for n in (0, 1, 3, 4, 5)}
    assert (np.diff(nearest["distance"]) >= 0).all()
    new = observe(sawtooth, seed=99)
    for to in (new, write_curve(tmp_path / "new.csv", new), str(tmp_path / "new.csv")):
        assert set(lcplug.similar(curves, to, 6)["label"]) == {"rr_lyrae"}


def test_the_lone_pulsator_is_oddest_and_scattered_light_is_not(curves):
    def glare(time):
        return 1 + 0.3 * np.random.default_rng(0).normal(size=len(time)) * (abs(time - 12) < 0.5)

    table = lcplug.odd(
        [*curves, observe(glare, id="glare"), observe(quiet, sampling()[:3], id="brief")]
    )
    assert (table["id"][0], table["id"][-1], table["status"][-1]) == ("modes 0", "brief", "skipped")
    assert "glare" not in table["id"][:3]


def test_an_index_gives_the_same_tables_from_the_command_line(curves, tmp_path, cli, monkeypatch):
    monkeypatch.setattr(index, "BATCH_ROWS", 4)
    (field := tmp_path / "field").mkdir()
    for curve in curves[::2]:
        write_curve(field / f"{curve.id}.csv", curve)
    saved = tmp_path / "field.lcindex"
    assert cli("odd", field, "--save-index", saved).out == cli("odd", saved).out
    for to in ("contact 2", field / "contact 2.csv"):
        direct, indexed = (cli("similar", stars, "--to", to, "-n", 2) for stars in (field, saved))
        assert direct.out == indexed.out
        assert {row["id"] for row in direct.rows} == {"contact 0", "contact 4"}
    assert "another model" in cli("similar", saved, "--to", to, "-m", "dippers").err
    assert "neither a file nor" in cli("similar", saved, "--to", "nobody").err
    saved.write_bytes(saved.read_bytes()[:-40])
    assert "damaged" in cli("odd", saved).err


def test_stars_of_another_model_are_left_out(curves, caplog):
    nights = np.sort(np.random.default_rng(1).uniform(0, 2000, 200))
    sparse = [observe(sawtooth, nights, seed=n, id=f"sparse {n}") for n in range(3)]
    assert set(lcplug.similar([*curves[:3], *sparse], "sparse 0")["id"]) == {"sparse 1", "sparse 2"}
    assert "left out 3" in caplog.text
    with pytest.raises(UsageError, match="none of these stars"):
        lcplug.similar(curves[:3], sparse[0])
