import json

import pytest

from lcplug_comparative import compare

OURS = """id,status,label,probability
KIC 1,ok,contact,0.9
KIC 2,ok,spotted,0.8
KIC 3,ok,spotted,0.6
KIC 3,ok,quiet,0.95
KIC 4,ok,quiet,0.55
KIC 5,skipped,,
KIC 6,ok,quiet,0.99
TIC 7,ok,quiet,0.99
KIC 7,ok,quiet,0.99
KIC 8,ok,quiet,0.99
"""
THEIRS = (
    "kic;class\n1;EB_ROT\n2;EB_ROT\n3;EB_ROT\n4;EB_ROT\n5;quiet\n6;quiet\n7;quiet\nTIC_8;quiet\n"
)
COLUMNS = ("--id-column", "id", "kic", "--label-column", "label", "class")


@pytest.fixture(autouse=True)
def catalogues(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "ours.csv").write_text(OURS)
    (tmp_path / "theirs.csv").write_text(THEIRS)
    (tmp_path / "map.csv").write_text("first,second\nspotted,EB_ROT\n")


def test_mapping_cut_and_disagreements(cli, tmp_path):
    words = ("compare", "ours.csv", "theirs.csv", *COLUMNS, "--mapping", "map.csv")
    words += ("--map", "contact=EB_ROT")
    report = json.loads(cli(*words, "--json").out)
    assert (report["compared"], report["agreement"]) == (5, 0.6)
    assert (report["only_in_first"], report["only_in_second"]) == (3, 3)
    assert report["confusion"]["quiet"] == {"EB_ROT": 2, "quiet": 1}
    assert [row["id"] for row in report["disagreements"]] == ["KIC 3", "KIC 4"]
    cut = cli(*words, "--min-probability", "0.7", "-o", "out.csv")
    assert "4 stars compared: 75.0% agree" in cut.out and "1 below the probability cut" in cut.out
    assert (tmp_path / "out.csv").read_text().splitlines()[1:] == ["KIC 3,quiet,0.95,EB_ROT,"]
    assert "0 stars compared\n" in cli(*words, "--min-probability", "1").out


def test_one_class_may_agree_with_several_and_a_misspelt_one_is_named(caplog):
    found = compare(
        {"1": "a", "01026032": "a"}, {"KIC_1": "x", "kic1026032": "y"}, {"a": ["x", "y", "xx"]}
    )
    assert (found.compared, found.agreement, len(found.disagreements)) == (2, 1, 0)
    assert "did you mean 'x'" in caplog.text


def test_names_that_differ_in_case_are_different_stars():
    stars = {"b Cen": "binary", "B Cen": "giant"}
    assert compare(stars, stars).compared == 2


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["ours.csv", "theirs.csv"], "theirs.csv needs rows with a 'label' column"),
        (["ours.csv", "ours.csv", "--map", "quiet"], "FIRST_CLASS=SECOND_CLASS"),
        (["ours.csv", "ours.csv", "--id-column", "id", "status"], "no id is in both"),
        (["ours.csv", "ours.csv", "--min-probability", "90"], "from 0 to 1"),
        (["ours.csv", "ours.csv", "--min-probability=.5", "--probability-column=none"], "neither"),
        (["ours.csv", "theirs.csv", *COLUMNS, "-o", "ours.csv"], "one of the inputs"),
    ],
)
def test_wrong_calls(cli, words, complaint):
    outcome = cli("compare", *words)
    assert outcome.status == 2 and complaint in outcome.err
