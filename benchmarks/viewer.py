"""How soon each view is drawn and follows a change, and how all of a large graph responds.

    python benchmarks/viewer.py SPHINX

It needs Chromium on PATH. With no GPU, that draws WebGL in software, on the same cores.
"""

import contextlib
import itertools
import json
import shutil
import statistics
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness import (
    duration,
    git,
    heading,
    machine,
    own_home,
    report,
    scratch_repository,
    seconds,
    verdict,
)
from playwright.sync_api import Page, sync_playwright

from loregraph.clients import Client

FLAGS = ["--enable-unsafe-swiftshader", "--disable-background-networking"]
DRAWN = "(least) => document.querySelector('#graph')?.dataset.nodes >= least"
PAINTED = "() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
SAYS = "(words) => document.querySelector('main').textContent.includes(words)"
# By the page's own clock: when its first list or text was on show, and when all of it was.
TIMES = """async () => {
    const app = document.querySelector("script[type=module]").src;
    const { isAsking } = await import(new URL("lib/api.js", app));
    const find = (selector) => document.querySelector(selector);
    let readable, whole;
    for (let calm = 0; calm < 3; await new Promise(requestAnimationFrame)) {
        const failure = find("main [role=alert], .outage");
        if (failure) throw new Error(failure.textContent);
        if (performance.now() > 60_000) throw new Error("It was never drawn.");
        if (find("main :is([data-list] li, .line, .empty)")) readable ??= performance.now();
        const isDrawn = !find("#graph") || find("#graph").dataset.nodes > 0;
        calm = readable && isDrawn && !isAsking() ? calm + 1 : 0;
        if (calm === 2) whole = performance.now();
    }
    return [readable, whole];
}"""
MANY = 10_000
ROUNDS = 3
LESSONS = 500
ALLOWED_S = 1.0
_numbers = itertools.count()


def session(number: int, error: str, fix: str, path: str) -> str:
    attempt = {"approach": fix, "outcome": "success", "files_modified": [path]}
    record = {"session_id": f"session-{number}", "context": {"initial_failures": [error]}}
    return json.dumps(record | {"attempts": [attempt], "final_status": "success"})


class Changes:
    """Each makes a change, and returns words that the page has only once it has followed."""

    def __init__(self, lore: Client) -> None:
        self.lore, self.root = lore, lore.project.root
        self.path = lore.onboard().hotspots[0].path
        self.number = 0
        """The next lesson's."""

    @property
    def error(self) -> str:
        """The next lesson's."""
        return f"Hinge{self.number}Error: the door{self.number} file is missing"

    def save(self) -> str:
        name, file = f"probe_{next(_numbers)}_x", self.root / self.path
        file.write_text(f"def {name}():\n    pass\n{file.read_text()}")
        return name

    def commit(self) -> str:
        subject = f"Add {self.save()}"
        git(self.root, "commit", "-m", subject, self.path)
        return subject

    def lesson(self) -> str:
        fix = f"Oil hinge {self.number} well"
        self.lore.capture(text=session(LESSONS + self.number, self.error, fix, self.path))
        self.number += 1
        return fix

    def run(self) -> str:
        self.commit()
        return self.lore.update().run.id[:8]


def time_views(title: str, lore: Client, page: Page, url: str) -> None:
    changes = Changes(lore)
    views = {
        "Graph": ("", changes.commit),
        "The box": ("q={}", changes.lesson),
        "A file": (f"node=file:{changes.path}", changes.save),
        "Impact": ("view=impact", changes.save),
        "Time": ("view=time", changes.commit),
        "Lessons": ("view=lessons&error={}", changes.lesson),
        "Memory": ("view=memory", changes.lesson),
        "Workflow": ("view=workflow", changes.run),
    }
    print(f"\n{title} ({machine()}); medians of {ROUNDS}\n")
    print("| View | Can be read | Whole | Follows a change | Under 1 s |\n|---|---|---|---|---|")
    for name, (place, change) in views.items():
        samples = []
        for _ in range(ROUNDS):
            page.goto("about:blank")
            page.goto(f"{url}#{place.replace('{}', changes.error)}", wait_until="domcontentloaded")
            drawn_s = [ms / 1000 for ms in page.evaluate(TIMES)]
            samples.append((*drawn_s, followed(page, change())))
        spans = [statistics.median(column) for column in zip(*samples, strict=True)]
        cells = (name, *map(duration, spans), verdict(max(spans) < ALLOWED_S))
        print(f"| {' | '.join(cells)} |", flush=True)


def followed(page: Page, words: str) -> float:
    def wait() -> None:
        page.wait_for_function(SAYS, arg=words, polling=10)
        page.evaluate(PAINTED)

    return seconds(wait)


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


def time_whole_graph(page: Page, url: str) -> None:
    heading("The whole graph")
    first_s, all_s = opened(page, url, 1), opened(page, f"{url}#all=1", MANY)
    count = int(page.locator("#graph").get_attribute("data-nodes"))
    report(f"All {count:,} nodes", all_s, "first view", first_s, None)
    page.locator("#graph").focus()
    inputs = {
        "Pointing at one of them": lambda n: page.mouse.move(300 + 9 * n, 250 + 5 * n),
        "Panning them": lambda n: page.keyboard.press(("ArrowLeft", "ArrowRight")[n % 2]),
    }
    for name, act in inputs.items():
        report(f"{name}, p95", responses(page, act), "allowed", 0.2, 1)


def add_lessons(lore: Client) -> None:
    """Fifty modules that use each other, and ten lessons about each."""
    root, modules = lore.project.root, LESSONS // 10
    (root / "shop").mkdir()
    for n in range(modules):
        code = (
            f"from shop.part{n // 2} import step{n // 2}\n\n\ndef step{n}():\n    step{n // 2}()\n"
        )
        (root / f"shop/part{n}.py").write_text(code)
        git(root, "add", "shop")
        git(root, "commit", "-m", f"Add step {n}")
    for n in range(LESSONS):
        error = f"Step{n % modules}Error: column field_{n} is missing from table orders_{n % 7}"
        fix = f"Add field_{n} in a migration, and run it before the tests"
        lore.capture(text=session(n, error, fix, f"shop/part{n % modules}.py"))


@contextlib.contextmanager
def served(source: Path | None) -> Iterator[tuple[Client, str]]:
    with scratch_repository(source) as repository, Client(repository, timeout=600) as lore:
        if source is None:
            add_lessons(lore)
        lore.init()
        with contextlib.closing(lore.view(port=0)) as viewer:
            yield lore, viewer.url


def main(source: Path) -> None:
    # Embedding would take a minute of both cores, and only the box asks the model.
    with (
        tempfile.TemporaryDirectory() as home,
        own_home(Path(home), ["embeddings = false"]),
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        with served(source) as (lore, url):
            time_views(source.name, lore, page, url)
            time_whole_graph(page, url)
        with served(None) as (lore, url):
            time_views(f"{LESSONS} lessons", lore, page, url)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
