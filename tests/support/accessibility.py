"""axe-core, run on a page through the browser's debugger, so that the page's CSP stays as it is."""

import os
from pathlib import Path

import pytest

_SCRIPT = "node_modules/axe-core/axe.min.js"
_RUN = """async () => {
    const { violations } = await axe.run({ preload: false, resultTypes: ["violations"] });
    return violations
        .filter(({ impact }) => ["serious", "critical"].includes(impact))
        .flatMap(({ id, nodes }) => nodes.map((at) => `${id}: ${at.html} ${at.failureSummary}`));
}"""
_SET_THEME = "(theme) => { document.documentElement.dataset.theme = theme; }"


def _axe_source():
    """Found as node would find it."""
    found = [folder / _SCRIPT for folder in Path(__file__).parents if (folder / _SCRIPT).exists()]
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs `npm install --prefix tests`")
    return found[0].read_text()


def serious_findings(page):
    """Of the page as it now is, in light and in dark."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(f"() => {{ {_axe_source()} }}")
    former, found = page.evaluate("document.documentElement.dataset.theme"), []
    for theme in ("light", "dark"):
        page.evaluate(_SET_THEME, theme)
        found += (f"{theme}: {finding}" for finding in page.evaluate(_RUN))
    page.evaluate(_SET_THEME, former)
    return found
