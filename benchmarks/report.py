"""`lcplug report` beside `lcplug classify`, then the page in Chromium."""

import shutil
import statistics
from pathlib import Path

import inputs
from playwright.sync_api import sync_playwright
from timing import LCPLUG, Setup, Skipped, command, duration, table

MOVES = 40
OPENINGS = 2
# Resolves once the star has been drawn, and the browser has painted a frame with it.
PAINTED = """async (key) => {
    const frame = () => new Promise(requestAnimationFrame);
    const started = key ? performance.now() : 0;
    if (key) document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
    do await frame(); while (!("shown" in document.body.dataset));
    await Promise.all(Bokeh.index.roots.map((view) => view.ready));
    await frame();
    return performance.now() - started;
}"""


def time_page(path: Path) -> tuple[str, str]:
    with sync_playwright() as driver:
        flags = ["--disable-gpu", "--disable-background-networking"]
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        openings = []
        for _ in range(OPENINGS):
            page = browser.new_page(viewport={"width": 1440, "height": 900})
            page.goto(path.as_uri())
            openings.append(page.evaluate(PAINTED, None) / 1e3)
        moves = [page.evaluate(PAINTED, "a") for _ in range(MOVES)]
    typical, worst = statistics.median(moves) / 1e3, max(moves) / 1e3
    return duration(min(openings)), f"{duration(typical)}, {duration(worst)}"


def main(setup: Setup) -> None:
    if not shutil.which("chromium"):
        raise Skipped("there is no `chromium` on PATH")
    count, rows = setup.size(50, 1000), []
    for name, title in {"space": "From space", "catalina": "Catalina"}.items():
        stars, page = inputs.stars(setup, name, count), setup.new_folder() / "report.html"
        plain = command(*LCPLUG, "classify", stars, "-o", page.with_suffix(".csv"))()
        built = command(*LCPLUG, "report", stars, "-o", page)()
        building = f"{duration(built)}, {built / plain:.1f} times `classify`"
        rows.append((title, building, f"{page.stat().st_size / 1e6:.1f} MB", *time_page(page)))
    table((f"{count:,} curves", "Built in", "Size", "Opens in", "Next star: median, worst"), rows)
