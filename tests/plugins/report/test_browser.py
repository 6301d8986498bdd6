"""The report as a user meets it, in a real browser."""

from dataclasses import replace

import numpy as np
import pytest

import lcplug
from lcplug_core import Command, LightCurve, Panel
from lcplug_report.command import report
from made import eclipsing, modes, observe, sampling, sawtooth, spotted

expect = pytest.importorskip("playwright.sync_api").expect
MARKUP = "</script><img src=x onerror=alert(1)><!-- $$x$$ {{ 1 }}"


def test_sort_filter_relabel_reload_export_and_train(reader, field, tmp_path, cli):
    assert cli("report", field, "-o", tmp_path / "field.html").status == 0
    table, page = lcplug.classify(field), reader.open(tmp_path / "field.html")
    by_certainty = table["id"][np.argsort(table["probability"], kind="stable")].tolist()
    assert reader.column(1) == by_certainty
    expect(page.locator("#name")).to_have_text(by_certainty[0])
    assert "usual" in page.locator("#reasons").inner_text()

    page.click("th[data-name=period_days]")
    page.click("th[data-name=period_days]")
    assert reader.column(1)[:2] + reader.column(1)[-1:] == [
        "rotational", "eb_detached", "non_variable",
    ]  # fmt: skip
    page.click("#counts button[title=rr_lyrae]")
    assert reader.column(1) == ["rr_lyrae"]
    page.click("#counts button[title=rr_lyrae]")
    page.click("summary")
    page.fill("[aria-label='Least period (d)']", "1")
    assert reader.column(1) == ["rotational", "eb_detached"]
    page.fill("[aria-label='Least period (d)']", "")
    reader.find("EB_")
    assert reader.column(1) == ["eb_detached", "eb_contact"]
    reader.find("no such star")
    reader.press("a", "x", "h", "p", "l", "l", "j")
    reader.find("")

    page.click("th[data-name=id]")
    reader.press("Home", "a")
    runner_up = page.locator("#probabilities button span").nth(2).inner_text().split()[1]
    reader.press("2", "x", "a", "u", "j", "c")
    page.keyboard.type("Spotted, slow")
    reader.press("Enter", "Enter")
    decided = ["accepted", f"→ {runner_up}", "rejected", "", "→ Spotted, slow", ""]
    assert reader.decisions() == decided

    page.reload()
    reader.settle()
    assert reader.name() == "rr_lyrae"
    assert reader.decisions() == decided
    page.select_option("#state", "rejected")
    assert reader.column(1) == ["eb_detached"]

    labels = tmp_path / "labels.csv"
    assert len(reader.export(labels)) == 4
    model = tmp_path / "own.lcmodel"
    done = cli("train", field, "--labels", labels, "--pipeline", "space_forest", "-o", model)
    assert done.status == 0
    assert set(lcplug.load_model(model).classes) == {"delta_scuti", runner_up, "Spotted, slow"}


def test_awkward_ids_stay_text_and_find_their_curves_again(reader, tmp_path):
    curves = [observe(sawtooth, id=name) for name in (MARKUP, "=1+1", "#7", 'a,"b"\nc', "δ Sct")]
    # One star in two sectors, of which the second is rejected.
    curves += [observe(eclipsing, id="TIC 1", source=f"s{n}/lc.csv") for n in (1, 2)]
    report(curves, tmp_path / "r.html")
    page = reader.open(tmp_path / "r.html")
    assert sorted(reader.column(1)) == sorted(curve.id for curve in curves)
    reader.find("onerror")
    assert page.locator("#name").text_content() == MARKUP
    assert page.locator("img").count() == 0
    reader.find("")
    reader.press("Home", *"a" * len(curves))
    reader.find("s2/")
    reader.press("x")
    assert "'=1+1" in [row["id"] for row in reader.export(tmp_path / "labels.csv")]
    found = lcplug.examples(curves, tmp_path / "labels.csv", lcplug.pipeline_named("space"))
    assert [(e.curve.id, e.curve.source) for e in found] == [(c.id, c.source) for c in curves[:-1]]


def test_a_stitched_star_exports_a_row_for_each_file(reader, tmp_path):
    parts = [observe(sawtooth, sampling(start=30 * n), id="a", source=f"{n}.csv") for n in (1, 2)]
    report(parts, tmp_path / "r.html", stitch=True)
    reader.open(tmp_path / "r.html")
    reader.press("a")
    assert [row["file"] for row in reader.export(tmp_path / "l.csv")] == ["1.csv", "2.csv"]


def test_a_selection_is_stated_and_its_export_keeps_the_stars_left_out(reader, field, tmp_path):
    report(field, path := tmp_path / "r.html")
    page = reader.open(path)
    reader.press(*"aaaaaa")
    report(field, path, limit=4, select="novel")
    reader.open(path)
    assert len(reader.export(tmp_path / "labels.csv")) == 6
    expect(page.locator("#extent")).to_contain_text("4 of 6 curves: the most novel")
    assert page.locator("#counts button").count() == 6


def test_the_plots_hold_the_curve_and_its_folds(reader, tmp_path):
    curve = observe(sawtooth, sampling(start=2_460_000.0), id="flux")
    mags = LightCurve(curve.time, 12 - 2.5 * np.log10(curve.value), kind="mag", id="mags")
    bands = replace(mags, band=np.resize(["g", "<b>"], len(mags)), error=mags.value * 0 + 0.01)
    report([curve, bands, tmp_path / "absent.csv"], tmp_path / "r.html")
    page = reader.open(tmp_path / "r.html")
    reader.find("flux")
    time, flux, bottom, top = reader.drawn(0)
    assert np.allclose(time, curve.time, rtol=0, atol=1e-6)
    assert np.allclose(flux, 1 + curve.relative_flux, atol=1e-5)
    assert bottom < top

    box = page.locator("#curve").bounding_box()
    page.mouse.move(box["x"] + 200, box["y"] + 40)
    page.mouse.down()
    page.mouse.move(box["x"] + 300, box["y"] + 90, steps=3)
    page.mouse.up()
    assert bottom < reader.drawn(0)[2]
    page.dblclick("#curve")
    assert reader.drawn(0)[2:] == [bottom, top]

    def brightest_phases():
        phase, flux = map(np.array, reader.drawn(1)[:2])
        return set(np.round(phase[(flux > flux.max() - 0.01) & (phase < 1)], 1))

    assert brightest_phases() <= {0.1, 0.2}
    reader.press("d")
    assert float(page.input_value("#period")) == pytest.approx(1.1, rel=1e-3)
    assert len(brightest_phases()) > 1
    reader.press("p", "h", "l")
    assert float(page.input_value("#period")) == pytest.approx(0.275, rel=1e-3)

    reader.find("mags")
    for chart in (0, 1):
        _, shown, bottom, top = reader.drawn(chart)
        assert bottom > max(shown) > 11 > min(shown) - 1
        assert bottom > top
    assert page.locator("#legend span.key").all_text_contents()[:2] == ["■<b>", "●g"]
    reader.find("absent")
    expect(page.locator("#verdict")).to_contain_text("(error)")
    expect(page.locator("#curve")).to_be_hidden()


def whole_panel(prepared, row, model):
    images = {"ramp": np.arange(300.0 * 200).reshape(300, 200), "blank": np.full((4, 4), np.nan)}
    return Panel(MARKUP, [(1.0, 2.0, "odd")], images, {row["label"]: 0.25})


def broken_panel(prepared, row, model):
    raise RuntimeError("out of ink")


def senseless_panel(prepared, row, model):
    return Panel("weights", bars={"x": np.nan})


def test_a_plugins_panel_is_drawn_and_a_broken_one_costs_only_itself(reader, tmp_path, install):
    views = (whole_panel, broken_panel, senseless_panel)
    install("own", panels=[Command(v.__name__, f"{__name__}:{v.__name__}", "") for v in views])
    assert report(observe(sawtooth), tmp_path / "r.html")["status"].tolist() == ["ok"]
    page = reader.open(tmp_path / "r.html")
    text = page.locator("#panels").text_content()
    assert f"{MARKUP}rr_lyrae0.25" in text
    assert "out of ink" in text
    assert text.count("failed") == 2
    expect(page.locator("#legend")).to_contain_text("odd")
    expect(page.locator("img[alt=ramp]")).to_have_js_property("naturalHeight", 96)


def test_one_huge_error_changes_no_bar_no_axis_and_no_phase(reader, tmp_path):
    time = 58000 + np.sort(np.random.default_rng(1).uniform(0, 900, 200))
    mags, errors = 15 - 2.5 * np.log10(sawtooth(time)), np.resize([0.01, 0.03, 0.12], 200)
    bad = np.arange(200) == 0
    curves = [
        LightCurve(time[1:], mags[1:], errors[1:], kind="mag", id="clean"),
        LightCurve(
            time, np.where(bad, 27, mags), np.where(bad, 99.999, errors), kind="mag", id="bad"
        ),
    ]
    report(curves, tmp_path / "r.html")
    page, seen = reader.open(tmp_path / "r.html"), []
    for curve in curves:
        reader.find(curve.id)
        page.fill("#period", "0.55")
        reader.press("Enter")
        seen.append([reader.drawn(0)[2:], *reader.drawn(1)])
    for clean, spoilt in zip(*seen, strict=True):
        np.testing.assert_allclose(spoilt, clean, atol=1e-4)
    low, high = (np.array(reader.glyphs(0, "Segment", end)) for end in ("y0", "y1"))
    np.testing.assert_allclose(np.sort(high - low) / 2, np.sort(curves[1].error), rtol=1e-3)


def test_the_shaded_dips_are_those_of_the_command_for_any_class(reader, tmp_path):
    curve = observe(lambda time: eclipsing(time, width=0.03), sampling(60))
    registry = lcplug.Registry(settings=["pipelines.dips.features.dip_summary.sigmas=40"])
    counts = []
    for options in ({}, {"registry": registry}):
        assert report(curve, tmp_path / "r.html", **options)[0]["label"].startswith("eb_")
        page, events = reader.open(tmp_path / "r.html"), lcplug.dips(curve, **options).events
        page.click("button.key:has-text('eclipse')")
        for side, column in (("left", "start"), ("right", "end")):
            shaded = np.unique(reader.glyphs(0, "Quad", side))
            np.testing.assert_allclose(shaded, events[column], atol=1e-4)
        counts.append(len(events))
    assert counts[0] > 10


def test_a_star_shows_what_else_it_is_what_was_set_aside_and_what_was_measured(reader, tmp_path):
    def host(time):
        since = time - 9.02
        flare = 0.03 * np.exp(-np.abs(since) / 0.03) * (since > 0)
        wild = 3.0 * (np.arange(len(time)) == 4000)
        return spotted(time) * eclipsing(time, 3.3, (0.008, 0), width=0.012) + flare - wild / 4

    origin = lcplug.Origin(time_zero=2457000.0, time_system="BJD_TDB")
    curves = [observe(host, sampling(27, 2), id="host", origin=origin), observe(modes, id="modes")]
    also = report(curves, tmp_path / "r.html")[0]["also"]
    page = reader.open(tmp_path / "r.html")
    reader.find("host")
    assert also and page.inner_text("#also") == f"also {also.replace(' ', ', ')}"
    kinds = set(lcplug.measure(curves[0]).events["kind"])
    assert kinds > {"flare"}
    for word in ("set aside", *kinds):
        assert word in page.inner_text("#legend")
    assert f"{lcplug.measure(curves[0]).stars[0]['period_days']:.6f}" in page.inner_text("#panels")
    assert reader.drawn(0)[2] > 0.9
    label = page.evaluate("Bokeh.index.roots[0].model.below[0].axis_label")
    assert label == "BJD_TDB - 2457000 (days)"
    reader.find("modes")
    assert sorted(reader.drawn(2)[0]) == pytest.approx([12.3, 14.9, 17.1], abs=0.01)


def test_nine_bands_have_nine_looks(reader, tmp_path):
    curve = observe(sawtooth, band=np.resize(list("UBVRIJHKL"), len(sampling())))
    report(curve, tmp_path / "r.html")
    colours = reader.open(tmp_path / "r.html").evaluate(
        """Bokeh.index.roots[1].model.renderers.filter((r) => r.glyph.type === "Scatter")
            .map((r) => r.glyph.fill_color.value)"""
    )
    assert len(set(colours)) == 9


@pytest.mark.parametrize("width", [960, 360])
def test_a_narrow_window_stacks_the_panes_and_gives_reasons(reader, field, tmp_path, width):
    report([field, tmp_path / "absent.csv"], tmp_path / "r.html")
    reader.page.set_viewport_size({"width": width, "height": 740})
    page = reader.open(tmp_path / "r.html")
    for part in ("#export", "button.of-star[data-key=a]", "#name", "#search"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert page.locator("main").bounding_box()["y"] > page.locator("#stars").bounding_box()["y"]
    reader.find("absent")
    expect(page.locator("#stars td:has-text('no such file')")).to_be_in_viewport(ratio=0.9)
