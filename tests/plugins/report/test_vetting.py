"""Decisions in a browser: making them, keeping them, and what the commands do with them."""

from contextlib import chdir

import pytest

import lcplug
from lcplug_report.command import report
from made import ROOT, contact, observe, sampling, sawtooth, write_curve

expect = pytest.importorskip("playwright.sync_api").expect


@pytest.fixture
def page(reader, field, tmp_path):
    """Sorted by id, on the first: delta_scuti, eb_contact, eb_detached, non_variable, ..."""
    report(field, tmp_path / "r.html", no_panels=True)
    reader.open(tmp_path / "r.html").click("th[data-name=id]")
    reader.press("Home")
    return reader.page


def forget(reader):
    reader.page.evaluate("localStorage.clear()")
    reader.page.reload()
    assert not any(reader.decisions())


def test_decisions_stay_with_their_stars_through_any_rebuild(reader, page, field, tmp_path, cli):
    reader.press("a", "x", "a")
    reader.export(labels := tmp_path / "labels.csv")
    write_curve(field / "a_new_star.csv", observe(sawtooth, seed=3))
    assert (
        cli(
            "train", field, "--labels", labels, "--adapt", "space", "-o", tmp_path / "m.lcmodel"
        ).status
        == 0
    )
    for words in ([field], ["./field"], ["field", "-m", "m.lcmodel"]):
        with chdir(tmp_path):
            assert cli("report", *words, "--no-panels", "-o", "r.html").status == 0
        reader.open(tmp_path / "r.html")
        assert reader.decisions() == ["", "accepted", "rejected", "accepted", "", "", ""]


def test_another_star_of_the_same_name_starts_afresh(reader, page, tmp_path):
    reader.press("a")
    (tmp_path / "other").mkdir()
    report(write_curve(tmp_path / "other/delta_scuti.csv", observe(sawtooth)), tmp_path / "r.html")
    reader.open(tmp_path / "r.html")
    assert reader.decisions() == [""]
    reader.press("u")
    assert page.inner_text("#message") == "Nothing to undo."


def test_an_export_loads_in_the_page_and_by_the_command(reader, page, field, tmp_path, cli):
    reader.press("d", "a", "x", "2", "d")
    decided, periods = reader.decisions(), reader.column(6)
    rows = reader.export(labels := tmp_path / "labels.csv")
    assert [row["decision"] for row in rows] == ["accepted", "rejected", "relabelled", "undecided"]
    # As a spreadsheet saves it, where the comma is the decimal mark.
    text = labels.read_text().replace(",", ";").replace(";0.", ";0,")
    (saved := tmp_path / "saved.csv").write_text(text, "utf-8-sig", newline="\r\n")
    for path in (labels, saved):
        forget(reader)
        assert reader.load(path) == "Loaded: 4."
        assert (reader.decisions(), reader.column(6)) == (decided, periods)
        reader.press("u")
        assert not any(reader.decisions())
        forget(reader)
        assert cli("report", field, "--labels", path, "-o", tmp_path / "r.html").status == 0
        reader.open(tmp_path / "r.html")
        assert (reader.decisions(), reader.column(6)) == (decided, periods)
        report(field, tmp_path / "r.html", no_panels=True)
    (tmp_path / "junk.csv").write_text("time,flux\n1,2\n")
    assert "not loaded: it needs" in reader.load(tmp_path / "junk.csv")


def test_labels_given_to_the_command_never_replace_the_browsers(reader, page, field, tmp_path):
    reader.press("x")
    report(field, tmp_path / "r.html", labels={"delta_scuti": "hybrid", "eb_contact": "eb_contact"})
    reader.open(tmp_path / "r.html")
    assert reader.decisions()[:2] == ["rejected", "accepted"]
    assert page.inner_text("#message").endswith("that of the labels: 1.")


def test_an_export_of_the_first_release_loads_and_trains(reader, tmp_path):
    (tmp_path / "old.csv").write_text(
        "decision,id,file,label,model_label\n"
        "accepted,simulated_rr_lyrae,examples/simulated_rr_lyrae.csv,rr_lyrae,rr_lyrae\n"
        "rejected,simulated_dipper,examples/simulated_dipper.csv,,dipper\n"
        "relabelled,a; b,here/a,odd,rr_lyrae\nrelabelled,a; b,b.csv,odd,rr_lyrae\n"
    )
    (tmp_path / "here").mkdir()
    stars = [ROOT / "examples", write_curve(tmp_path / "here/a; b.csv", observe(sawtooth))]
    report(stars, tmp_path / "r.html", no_panels=True)
    reader.open(tmp_path / "r.html")
    assert reader.load(tmp_path / "old.csv") == "Loaded: 3."
    assert set(reader.decisions()) == {"", "accepted", "rejected", "→ odd"}
    assert "odd" in lcplug.adapt(stars, tmp_path / "old.csv", "space").classes
    files = [row["file"] for row in reader.export(tmp_path / "new.csv") if row["id"] == "a; b"]
    assert files == [str(stars[1])]
    assert "odd" in lcplug.adapt(stars, tmp_path / "new.csv", "space").classes


def test_a_period_is_kept_shown_exported_and_measured_from(reader, page, field, tmp_path):
    reader.press("x", "x", "d", "a", "j", "j")
    page.fill("#period", "1.1")
    reader.press("Enter", "a")
    page.reload()
    assert (reader.name(), page.input_value("#period")) == ("rr_lyrae", "1.1")
    assert reader.column(6)[5] == "→ 1.1"
    rows = reader.export(labels := tmp_path / "labels.csv")
    periods = {row["id"]: float(row["period_days"]) for row in rows if row["period_days"]}
    assert periods == pytest.approx({"eb_detached": 7.4, "rr_lyrae": 1.1}, rel=2e-3)
    stars = {star["id"]: star for star in lcplug.measure(field, labels=labels).stars}
    for name, period in (("eb_detached", 7.4), ("rr_lyrae", 1.1)):
        assert stars[name]["period_days"] == pytest.approx(period, rel=1e-3)
        assert stars[name]["vetted"] == "class period"
    assert (stars["eb_contact"]["label"], stars["eb_contact"]["vetted"]) == ("", "rejected")
    assert stars["rotational"]["vetted"] == ""
    reader.press("p")
    assert reader.column(6)[5].startswith("0.5")


def test_undo_takes_back_the_last_decision_after_a_reload_or_under_a_filter(reader, page):
    reader.press("a", "x", "a", "Home")
    page.reload()
    reader.settle()
    reader.press("u")
    assert (reader.name(), reader.decisions()[:3]) == ("eb_detached", ["accepted", "rejected", ""])
    reader.find("rr_lyrae")
    reader.press("u")
    assert (reader.name(), page.inner_text("tr.current td")) == ("eb_contact", "eb_contact")
    assert reader.decisions() == ["", ""]


@pytest.mark.parametrize("typed", ["rr_l", "RR Lyrae", "rr-lyrae", "2"])
def test_the_relabel_box_gives_the_class_that_is_meant(reader, page, typed):
    second = page.locator("#probabilities button span").nth(2).inner_text().split()[1]
    reader.press("c", *typed, "Enter")
    assert reader.decisions()[0] == f"→ {second if typed == '2' else 'rr_lyrae'}"


def test_the_relabel_box_makes_no_class_by_accident(reader, page):
    for typed, complaint in (
        ("eb", "eb_contact or eb_detached"),
        ("99", "number 99"),
        ("rot2", "not a"),
    ):
        reader.press("c", *typed, "Enter")
        assert complaint in page.inner_text("#message")
        reader.press("Escape")
    reader.press("c", *"rot", "Escape", "j", "c", *"dipper", "Enter")
    assert reader.decisions()[:3] == ["", "→ dipper", ""]


def test_search_takes_any_spelling_and_back_restores_the_filters(reader, tmp_path):
    curves = [
        observe(sawtooth, id="KIC 1026032"),
        observe(contact, id="KIC 20"),
        observe(contact, sampling(20), id="TIC 7"),
    ]
    report(curves, tmp_path / "r.html", no_panels=True)
    page = reader.open(tmp_path / "r.html")
    for words in ("KIC_1026032", "kic 001026032", "026032"):
        reader.find(words)
        assert reader.column(1) == ["KIC 1026032"]
    reader.find("kic")
    page.click("#counts button[title=eb_contact]")
    (tmp_path / "other.html").write_text("<p>elsewhere")
    page.goto((tmp_path / "other.html").as_uri())
    page.go_back()
    assert (reader.name(), reader.column(1), page.input_value("#search")) == (
        "KIC 20",
        ["KIC 20"],
        "kic",
    )


def test_sorting_keeps_the_star_and_quick_clicks_all_count(reader, page):
    reader.press("j", "j")
    for column in ("probability", "period_days", "id"):
        page.click(f"th[data-name={column}]")
        assert reader.name() == "eb_detached"
    box = page.locator("button.of-star[data-key=a]").bounding_box()
    for _ in range(4):
        page.mouse.click(box["x"] + 9, box["y"] + 9)
    assert reader.decisions() == ["", "", *["accepted"] * 4]
    assert page.inner_text("#message") == "End of the list. Undecided in it: 2."
    reader.press("n")
    assert reader.name() == "delta_scuti"


def test_two_tabs_lose_none_of_each_others_decisions(reader, page, tmp_path):
    other = page.context.new_page()
    other.goto((tmp_path / "r.html").as_uri())
    other.fill("#search", "rr_lyrae")
    other.click("button[data-key=x]")
    expect(page.locator("#progress")).to_have_text("1 decided")
    reader.press("a")
    expect(other.locator("#progress")).to_have_text("2 decided")
