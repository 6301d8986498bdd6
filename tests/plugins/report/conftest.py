"""A real browser, and a folder of stars to show in it."""

import csv
import shutil

import pytest

from made import STARS, observe, write_curve

CHROMIUM = shutil.which("chromium")
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        pytest.skip("chromium is not on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as driver:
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
        self.page.wait_for_selector("body[data-ready]")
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

    def decisions(self):
        return self.settle().locator("#stars td:last-child").all_text_contents()

    def name(self):
        return self.settle().inner_text("#name")

    def export(self, path):
        with self.page.expect_download() as download:
            self.press("e")
        download.value.save_as(path)
        return list(csv.DictReader(path.read_text("utf-8").splitlines()))

    def load(self, path):
        self.page.set_input_files("#labels-file", path)
        return self.settle().inner_text("#message")

    def glyphs(self, chart, glyph, field):
        """What Bokeh holds for the curve (0), the fold (1) or the spectrum (2)."""
        return self.page.evaluate(
            """([chart, glyph, field]) => Bokeh.index.roots[chart].model.renderers
                .filter((r) => r.glyph.type === glyph && r.data_source.get_length())
                .flatMap((r) => [...r.data_source.data[field]])""",
            [chart, glyph, field],
        )

    def drawn(self, chart):
        """A chart's points, and its vertical range."""
        ends = "(n) => ['start', 'end'].map((end) => Bokeh.index.roots[n].model.y_range[end])"
        return [self.glyphs(chart, "Scatter", axis) for axis in "xy"] + self.page.evaluate(
            ends, chart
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
