"""The report as a user meets it, in a real browser."""

import csv
import shutil
from dataclasses import replace

import numpy as np
import pytest

import lcplug
from lcplug_core import Command, LightCurve, Panel
from lcplug_report.command import report
from made import STARS, eclipsing, observe, sampling, sawtooth, write_curve

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="chromium is not on PATH")
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
MARKUP = "</script><img src=x onerror=alert(1)><!-- $$x$$ {{ 1 }}"


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM, args=QUIET)


class Reader:
    """A tab, which notes every complaint and every request for more than the page itself."""

    def __init__(self, page):
        self.page, self.faults = page, []
        page.on("console", lambda m: m.type in ("error", "warning") and self.faults.append(m.text))
        page.on("pageerror", lambda error: self.faults.append(error))
        page.on("dialog", lambda dialog: self.faults.append(dialog))
        page.on("request", self._requested)

    def _requested(self, request):
        if not (request.is_navigation_request() or request.url.startswith("data:")):
            self.faults.append(request.url)

    def open(self, path):
        self.page.goto(path.as_uri())
        return self.settle()

    def settle(self):
        self.page.wait_for_selector("body[data-shown]")
        return self.page

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.settle()

    def find(self, words):
        self.page.fill("#search", words)
        self.press("Escape")

    def column(self, number):
        return self.page.locator(f"#stars td:nth-child({number})").all_text_contents()

    def export(self, path):
        with self.page.expect_download() as download:
            self.press("e")
        download.value.save_as(path)
        return list(csv.DictReader(path.read_text("utf-8").splitlines()))

    def drawn(self, chart):
        """The points that Bokeh holds for the curve (0) or the fold (1), and its vertical range."""
        return self.page.evaluate(
            """(chart) => {
                const plot = Bokeh.index.roots[chart].model;
                const layers = plot.renderers.filter((r) => r.glyph.type === "Scatter");
                const all = (name) => layers.flatMap((r) => [...r.data_source.data[name]]);
                return [all("x"), all("y"), plot.y_range.start, plot.y_range.end];
            }""",
            chart,
        )


@pytest.fixture
def reader(browser):
    with browser.new_context(offline=True) as context:
        yield (reader := Reader(context.new_page()))
    assert reader.faults == []


@pytest.fixture
def field(tmp_path):
    (folder := tmp_path / "field").mkdir()
    for star, label, _ in STARS:
        write_curve(folder / f"{label}.csv", observe(star))
    return folder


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
    reader.settle()
    reader.press("a")
    runner_up = page.locator("#probabilities button span").nth(2).inner_text().split()[1]
    reader.press("2", "x", "a", "u", "j", "c")
    page.keyboard.type("Spotted, slow")
    reader.press("Enter")
    decided = ["accepted", f"→ {runner_up}", "rejected", "", "→ Spotted, slow", ""]
    assert reader.column(6) == decided

    page.reload()
    reader.settle()
    assert page.locator("#name").inner_text() in ("non_variable", "rr_lyrae")
    page.click("th[data-name=id]")
    assert reader.column(6) == decided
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
    reader.press(*"a" * len(curves))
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


def test_decisions_belong_to_one_report_and_a_selection_is_stated(reader, field, tmp_path):
    report(field, path := tmp_path / "r.html")
    page = reader.open(path)
    reader.press("a")
    expect(page.locator("#progress")).to_have_text("1 decided")
    report(field, path, limit=4, select="novel")
    reader.open(path)
    expect(page.locator("#progress")).to_have_text("0 decided")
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
    assert page.locator("#legend .key").all_text_contents() == ["<b>", "g"]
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
