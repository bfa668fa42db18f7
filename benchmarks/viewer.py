"""How soon the viewer can be used, and how it responds with all of a large repository shown.

    python benchmarks/viewer.py SPHINX

It needs Chromium on PATH. With no GPU, that draws WebGL in software, on the same cores.
"""

import contextlib
import shutil
import statistics
import sys
from pathlib import Path

from harness import medians, prepare, report, scratch_repository, seconds
from playwright.sync_api import Page, sync_playwright

from loregraph.clients import Client

FLAGS = ["--enable-unsafe-swiftshader", "--disable-background-networking"]
DRAWN = "(least) => document.querySelector('#graph')?.dataset.nodes >= least"
PAINTED = "() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
MANY = 10_000


def opened(page: Page, url: str, least: int) -> float:
    def load() -> None:
        page.goto(url)
        page.wait_for_function(DRAWN, arg=least, polling=10)
        page.evaluate(PAINTED)

    page.goto("about:blank")
    return seconds(load)


def responses(page: Page, act) -> float:
    """From an input until it has been drawn, at the 95th percentile of 40."""
    spans = [seconds(lambda n=n: (act(n), page.evaluate(PAINTED))) for n in range(40)]
    return statistics.quantiles(spans, n=20)[-1]


def main(source: Path) -> None:
    prepare("Viewer")
    with scratch_repository(source) as repository, sync_playwright() as playwright:
        lore = Client(repository, timeout=600)
        lore.init()
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        with contextlib.closing(lore.view(port=0)) as viewer:
            report("First view, the first time", opened(page, viewer.url, 1), "allowed", 2, 1)
            (again_s,) = medians(5, lambda: opened(page, viewer.url, 1))
            report("First view, again", again_s, "allowed", 2, 1)
            all_s = opened(page, f"{viewer.url}#all=1", MANY)
            count = int(page.locator("#graph").get_attribute("data-nodes"))
            report(f"All {count:,} nodes", all_s, "first view", again_s, None)
            page.locator("#graph").focus()
            inputs = {
                "Pointing at one of them": lambda n: page.mouse.move(300 + 9 * n, 250 + 5 * n),
                "Panning them": lambda n: page.keyboard.press(("ArrowLeft", "ArrowRight")[n % 2]),
            }
            for name, act in inputs.items():
                report(f"{name}, p95", responses(page, act), "allowed", 0.2, 1)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
