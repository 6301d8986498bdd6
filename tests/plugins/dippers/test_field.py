"""From a field of stars to candidates and fractions."""

from dataclasses import replace

import numpy as np
import pytest
from astropy import units
from astropy.table import Table
from scipy import stats

import lcplug
from lcplug_dippers import discs
from lcplug_dippers.candidates import Cuts, candidates
from lcplug_dippers.population import population
from made import observe, spotted, write_curve

QUICK = {
    "registry": lcplug.Registry(settings=["pipelines.hedges2018.classifier.random_forest.trees=15"])
}


def dipping(name, seed, depth=0.3, count=8):
    centres = np.linspace(2, 25, count) + np.random.default_rng(seed).uniform(-0.5, 0.5, count)
    star = lambda t: 1 - depth * np.exp(-(((t[:, None] - centres) / 0.25) ** 2)).sum(axis=1)  # noqa: E731
    return observe(star, seed=seed, id=name)


@pytest.fixture(scope="module")
def known():
    curves = [dipping(f"dipper_{n}", n, 0.05 * (n + 1)) for n in range(6)]
    curves += [observe(lambda t, n=n: spotted(t, 2 + n), seed=n, id=f"spots_{n}") for n in range(6)]
    return curves, {curve.id: curve.id.partition("_")[0] for curve in curves}


def test_splits_give_tiers_cuts_and_a_confusion_matrix(known):
    curves, labels = known
    field = [
        dipping("good", 10),
        dipping("shallow", 11, 0.06),
        dipping("faint", 12),
        observe(spotted, id="spotted"),
    ]
    catalogue = [{"id": "faint", "kepmag": 18.2}, {"id": "good", "kepmag": 99.99}]
    found = candidates(field + curves, labels, splits=10, catalogue=catalogue, **QUICK)
    assert found.stars["label"][:4].tolist() == ["dipper", "fringe", "fringe", "spots"]
    assert found.stars["cut"][:4].tolist() == ["", "shallow", "faint", ""]
    assert found.stars["known_label"].tolist() == [""] * 4 + list(labels.values())
    assert sum(found.scores["confusion"]["dipper"].values()) == 2 * 6


def test_a_labelled_star_is_judged_only_by_models_that_never_saw_it(known):
    curves, labels = known
    found = candidates(curves, labels | {"spots_0": "loner"}, splits=5, **QUICK)
    assert found.stars["p_loner"][6] == 0 < found.stars["p_loner"][7:].max()


def test_a_star_that_only_trains_gets_no_label(known):
    curves, labels = known
    rows = [{"id": name, "label": labels[name], "train_only": name == "spots_0"} for name in labels]
    star = candidates(curves, rows, splits=5, **QUICK).stars[6]
    assert (star["known_label"], star["label"], star["tier"]) == ("spots", "", "")


def test_a_model_goes_by_name_and_a_magnitude_of_zero_is_missing():
    faint = replace(dipping("faint", 12), origin=lcplug.Origin(mag=18.5))
    [star] = candidates(faint, model="dippers", catalogue=[{"id": "faint", "kepmag": 0}]).stars
    assert (star["mag"], star["cut"]) == (18.5, "faint")


def test_scattered_light_is_no_dip_or_burst():
    def glare(time):
        return 1 + 0.2 * np.random.default_rng(0).normal(size=len(time)) * (abs(time - 12) < 0.7)

    [star] = lcplug.dips(observe(glare)).stars
    assert (star["dips"], star["bursts"]) == (0, 0)


@pytest.mark.parametrize(
    ("probability", "tier"), [(0.4, "candidate"), (0.2, "possible"), (0.19, "")]
)
def test_tiers(probability, tier):
    assert Cuts().tier(probability) == tier


def test_labels_without_dippers_are_refused_with_the_remedy(known, cli, tmp_path):
    (tmp_path / "l.csv").write_text("id,label\na,dippers\nb,spots\n")
    outcome = cli(
        "candidates", write_curve(tmp_path / "a.csv", known[0][0]), "--labels", tmp_path / "l.csv"
    )
    assert (outcome.status, "did you mean 'dippers'" in outcome.err) == (2, True)


def test_a_catalogues_colours_are_features(tmp_path):
    registry = lcplug.Registry(
        settings=["pipelines.hedges2018.features=[{catalogue_columns: {names: [W1-W3, age]}}]"]
    )
    (tmp_path / "c.csv").write_text("ID;W1;W3;age\n007;9,5;7,25;-99\n")
    curves = [observe(spotted, id=name) for name in ("EPIC 007", "absent")]
    table = lcplug.features(curves, "hedges2018", registry=registry, catalogue=tmp_path / "c.csv")
    assert np.array_equal(
        [table["W1-W3"], table["age"]], [[2.25, np.nan], [np.nan] * 2], equal_nan=True
    )
    with pytest.raises(lcplug.UsageError, match="give --catalogue"):
        lcplug.features(curves, "hedges2018", registry=registry)


def test_the_earths_orbit_and_temperature():
    radius = discs.inner_radius_au(np.array([365.25]), np.array([1.0]))
    assert [*radius, *discs.temperature_k(radius, np.array([1.0]))] == pytest.approx(
        [1, 278.3], rel=1e-3
    )


def test_a_bare_photosphere_has_a_slope_near_minus_three():
    assert discs.disc_slope(np.array([10, 10]), np.array([10, 5])) == pytest.approx(
        [-2.883, -0.903], abs=2e-3
    )


ARCSEC = 1 / 3600
CATALOGUE = f"""id,RA,Dec,KepMag,Ks,W4,mass_msun,luminosity_lsun
1,240,-20,12,10,5,0.5,0.1
2,240,{-20 + 19 * ARCSEC},13,10,5,,
3,240,{-20 - 21 * ARCSEC},13,10,5,,
4,241,-20,12,10,9.9,,
5,242,-20,12,10,,,
6,243,-20,12,10,5,,
7,244,-20,12,10,5,,
8,245,-20,12,10,5,,
"""
LABELS = [*["dipper"] * 2, "burster", *["rotational"] * 2, "aperiodic_dipper", "dipper", ""]


@pytest.fixture
def field(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "field.csv").write_text(CATALOGUE)
    rows = [f"EPIC {n},{label},4" for n, label in enumerate(LABELS, 1)]
    (tmp_path / "classes.csv").write_text("\n".join(["id,label,period_days", *rows]))
    places = [
        (240, -20),
        (240, -20 - 21.9 * ARCSEC),
        (241, -20),
        (242, -20),
        (244, -20 + 1.1 * ARCSEC),
        (245, -20),
    ]
    (tmp_path / "sco.csv").write_text("ra,dec\n" + "\n".join(f"{a},{d}" for a, d in places))
    (tmp_path / "oph.csv").write_text("RAJ2000,DEJ2000\n16:00:00,-20:00:00\n16 12 00,-20 00 00\n")


def test_fractions_by_region(field):
    found = population("classes.csv", "field.csv", {"Sco": "sco.csv", "Oph": "oph.csv"})
    assert " ".join(found.stars["region"]) == "Sco unknown Sco Sco Sco Oph unknown Sco"
    assert [star["id"] for star in found.stars if star["status"] == "skipped"] == ["2", "8"]
    assert found.stars["inner_radius_au"][0] == pytest.approx(
        (0.5 * (4 / 365.25) ** 2) ** (1 / 3), rel=1e-3
    )
    rows = {(row["region"], row["kind"], row["among"]): row for row in found.fractions}
    counts = {key: (row["count"], row["of"]) for key, row in rows.items()}
    assert counts["Sco", "dipper", "stars"] == (1, 4)
    assert counts["Sco", "burster", "discs"] == (1, 2)
    assert counts["Sco", "disc", "stars with alpha"] == (2, 3)
    row = rows["all members", "dipper", "discs"]
    assert (row["low"], row["high"]) == pytest.approx(
        stats.binomtest(2, 3).proportion_ci(0.6827, "wilson")
    )


def test_the_command_writes_both_tables_and_never_over_an_input(field, cli):
    call = ("population", "classes.csv", "--catalogue", "field.csv", "--members", "Sco", "sco.csv")
    outcome = cli(*call, "--stars", "stars.ecsv", "--neighbour-arcsec", "5")
    assert (outcome.status, "7 ok, 1 skipped" in outcome.err, outcome.rows[0]["region"]) == (
        0,
        True,
        "Sco",
    )
    assert {cli(*call, "-o", name).status for name in ("classes.csv", "field.csv", "sco.csv")} == {
        2
    }


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("4,241,-20", "4,241,-95", "field.csv:5: '-95'"),
        ("4,241", "3,241", "3 is listed twice"),
        (",9.9,", ",bright,", "field.csv:5: w4 must be"),
    ],
)
def test_a_faulty_catalogue_is_refused_by_line(field, tmp_path, old, new, message):
    (tmp_path / "field.csv").write_text(CATALOGUE.replace(old, new))
    with pytest.raises(lcplug.UsageError, match=message):
        population("classes.csv", "field.csv")


@pytest.mark.parametrize(
    "text",
    [
        "#VizieR\nEPIC\tRAJ2000\tDEJ2000\tKmag\tW4mag\n"
        " \tdeg\tdeg\tmag\tmag\n---\t---\t---\t---\t---\n203083616\t240\t-20\t10\t5\n",
        "id,ra,dec,ks,w4\n203083616.0,240,-20,10,5\n9,,,,\n",
        "id,ra,dec,ks,w4\nepic203083616,16:00:00,-20:00:00,10,5\n9,,,,\n",
    ],
)
def test_catalogues_as_people_save_them(text, tmp_path):
    (tmp_path / "c.txt").write_text(text)
    members = {"Sco": Table({"ra": [16.0] * units.hourangle, "dec": [-20.0] * units.deg})}
    star = population(
        [{"id": "EPIC 203083616", "label": "dipper"}], tmp_path / "c.txt", members
    ).stars[0]
    assert (star["label"], star["region"], star["disc"]) == ("dipper", "Sco", "true")


def test_limits_blanks_and_spellings_do_not_change_the_counts():
    cells = [(5, "AAAA", "Sco"), (5, "AAAU", "sco"), (9.9, "AAAU", "SCO"), (0, "", "Sco")]
    catalogue = [
        {"id": n, "ks": 10, "w4": w4, "qph": q, "region": r} for n, (w4, q, r) in enumerate(cells)
    ]
    stars = population(dict.fromkeys("0123", "dipper"), catalogue).stars
    assert (stars["disc"].tolist(), set(stars["region"])) == (["true", "", "false", ""], {"Sco"})
    with pytest.raises(lcplug.UsageError, match="did you mean 'dipper'"):
        population({"0": "diper"}, catalogue)


@pytest.mark.parametrize("word", ["Unknown", "unknown", "N/A", "--"])
def test_a_star_of_unknown_region_is_no_member_until_a_list_has_it(word):
    catalogue = [{"id": n, "ra": 240 + n, "dec": -20, "region": word} for n in range(2)]
    members = {"Sco": [{"ra": 240, "dec": -20}]}
    found = population(dict.fromkeys("01", "dipper"), catalogue, members)
    assert found.stars["region"].tolist() == ["Sco", "unknown"]


def test_a_catalogue_of_other_stars_is_noticed(known, caplog):
    stars = candidates(known[0][:2], catalogue=[{"id": "stranger", "mag": 12}]).stars
    assert (set(stars["note"]), "such as 'stranger'" in caplog.text) == (
        {"not in the catalogue"},
        True,
    )


def test_dippers_are_counted_and_drawn_against_any_column(tmp_path, cli):
    types, discs_of = ["M3.5V", "M0", "K7", "G2"], ["full", "Full", "evolved", ""]
    rows = [f"{n},{types[n % 4]},{discs_of[n % 4]},10,{6 - n / 10},1,1" for n in range(1, 41)]
    (tmp_path / "c.csv").write_text(
        "\n".join(["id,SpT,disc_type,ks,w4,mass_msun,luminosity_lsun", *rows])
    )
    labels = [f"{n},{'dipper' if n % 4 == 0 else 'rotational'}" for n in range(1, 41)]
    (tmp_path / "l.csv").write_text("\n".join(["id,label", *labels]))
    (tmp_path / "s.csv").write_text("id,five_deepest,M\n4,0.1,0.5\n4,0.3,0.7\n8,0.4,\n1,0.9,0\n")
    call = (
        "population",
        tmp_path / "l.csv",
        "--catalogue",
        tmp_path / "c.csv",
        "--summary",
        tmp_path / "s.csv",
    )

    def against(column):
        done = cli(*call, "--against", column, "--plot", tmp_path / "p.png")
        assert (tmp_path / "p.png").read_bytes().startswith(b"\x89PNG")
        return {row["group"]: row for row in done.rows if row["among"] == "discs"}

    found = against("SpT")
    assert list(found) == ["G", "K", "M"]
    names = ("stars", "dippers", "expected", "fraction", "five_deepest", "M")
    assert [float(found["M"][name]) for name in names] == pytest.approx([20, 10, 5, 0.5, 0.3, 0.6])
    assert {name: row["stars"] for name, row in against("disc_type").items()} == {
        "evolved": "10",
        "Full": "20",
    }
    assert [row["stars"] for row in against("ks-w4").values()] == ["8"] * 5
    assert "did you mean 'spt'" in cli(*call, "--against", "sptt").err
    # The paper expects 40 days of a star like the Sun.
    expected = population(tmp_path / "l.csv", tmp_path / "c.csv").stars["expected_period_days"]
    assert expected == pytest.approx(40, abs=1)
