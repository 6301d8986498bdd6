"""Times `lcplug report` beside `lcplug classify`, then the page in Chromium.

    python benchmarks/report.py CURVES [OPTION...]

CURVES is a file or folder, and the options go to both commands. Run this on an idle machine,
with `chromium` on PATH and the `test` extra installed.
"""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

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


def seconds(*words: str | Path) -> float:
    started = time.perf_counter()
    subprocess.run([sys.executable, "-m", "lcplug_core", *words], check=True)
    return time.perf_counter() - started


def time_page(path: Path) -> None:
    with sync_playwright() as driver:
        flags = ["--disable-gpu", "--disable-background-networking"]
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        openings = []
        for _ in range(OPENINGS):
            page = browser.new_page(viewport={"width": 1440, "height": 900})
            page.goto(path.as_uri())
            openings.append(page.evaluate(PAINTED, None) / 1e3)
        moves = [page.evaluate(PAINTED, "a") for _ in range(MOVES)]
    print("opens in", ", ".join(f"{opening:.2f} s" for opening in openings))
    print(f"next star: median {statistics.median(moves):.0f} ms, worst {max(moves):.0f} ms")


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder, "report.html")
        plain = seconds("classify", *sys.argv[1:], "-o", page.with_suffix(".csv"))
        built = seconds("report", *sys.argv[1:], "-o", page)
        print(f"built in {built:.1f} s, {built / plain:.1f} times classify's {plain:.1f} s")
        print(f"{page.stat().st_size / 1e6:.1f} MB")
        time_page(page)


if __name__ == "__main__":
    main()
