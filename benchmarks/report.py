"""`lcplug report` beside `lcplug classify`, then the page in Chromium."""

import shutil
from pathlib import Path

import inputs
import numpy as np
from playwright.sync_api import sync_playwright
from timing import LCPLUG, Setup, Skipped, command, duration, table

MOVES = 40
OPENINGS = 2
# Resolves once the star has been drawn, and the browser has painted a frame with it.
PAINTED = """async (key) => {
    const frame = () => new Promise(requestAnimationFrame);
    const started = key ? performance.now() : 0;
    if (key) document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
    do await frame(); while (!("ready" in document.body.dataset));
    await Promise.all(Bokeh.index.roots.map((view) => view.ready));
    await frame();
    return performance.now() - started;
}"""
# The time of each frame while the gallery scrolls from top to bottom, at two screens a second.
SCROLLED = """async () => {
    const [cards, frames] = [document.getElementById("cards"), []];
    let last = await new Promise(requestAnimationFrame);
    while (cards.scrollTop + cards.clientHeight < cards.scrollHeight - 2) {
        cards.scrollBy(0, cards.clientHeight / 30);
        const now = await new Promise(requestAnimationFrame);
        frames.push(now - last);
        last = now;
    }
    return frames;
}"""


def time_page(path: Path) -> list[str]:
    with sync_playwright() as driver:
        flags = ["--disable-gpu", "--disable-background-networking"]
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        openings = []
        for _ in range(OPENINGS):
            page = browser.new_page(viewport={"width": 1440, "height": 900})
            page.goto(path.as_uri())
            openings.append(page.evaluate(PAINTED, None) / 1e3)
        moves = [page.evaluate(PAINTED, "a") for _ in range(MOVES)]
        page.evaluate(PAINTED, "g")
        frames = page.evaluate(SCROLLED)
    return [duration(min(openings)), *map(median_and_slow, (moves, frames))]


def median_and_slow(milliseconds: list[float]) -> str:
    return ", ".join(duration(ms / 1e3) for ms in np.percentile(milliseconds, [50, 99]))


def main(setup: Setup) -> None:
    if not shutil.which("chromium"):
        raise Skipped("there is no `chromium` on PATH")
    count, rows = setup.size(50, 1000), []
    for name, title in {"space": "From space", "catalina": "Catalina"}.items():
        stars, page = inputs.stars(setup, name, count), setup.new_folder() / "report.html"
        plain = command(*LCPLUG, "classify", stars, "-o", page.with_suffix(".csv"))()
        bare = command(*LCPLUG, "report", stars, "--no-panels", "-o", page)()
        built = command(*LCPLUG, "report", stars, "-o", page)()
        building = (f"{duration(s)}, {s / plain:.1f} times `classify`" for s in (built, bare))
        rows.append((title, *building, f"{page.stat().st_size / 1e6:.1f} MB", *time_page(page)))
    head = ("Built in", "With `--no-panels`", "Size", "Opens in", "Next star", "A gallery's frame")
    table((f"{count:,} curves", *head), rows)
