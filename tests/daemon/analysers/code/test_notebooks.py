import json

import pytest

from loregraph.daemon.analysers.code.extract import extract
from loregraph.daemon.analysers.code.notebooks import read_notebook
from loregraph.events.support.errors import LoregraphError


def notebook(*sources, output="", language="python", indent=1, split=True):
    cells = [
        {
            "cell_type": "markdown" if source.startswith("# ") else "code",
            "outputs": [{"output_type": "stream", "text": [output]}],
            "source": source.splitlines(keepends=True) if split else source,
        }
        for source in sources
    ]
    document = {"cells": cells, "metadata": {"kernelspec": {"language": language}}}
    return json.dumps(document, indent=indent)


@pytest.mark.parametrize(
    ("source", "called"),
    [
        ("%matplotlib inline\n!pip install a \\\n  b(\nbrew()", "brew"),
        ("files = !ls\nif files:\n    %cd ..\nbrew??\n?brew\nbrew()", "brew"),
        ("%time pot = brew()\n%timeit -n 3 -o pour()", "brew pour"),
        ("%%time\nbrew()", "brew"),
        ("%%capture out\nbrew()", "brew"),
        ("%%bash\nbrew() {", ""),
        ("pip install tea\ncd = brew()", "brew"),
        ("a = (brew()\n  % pour()\n  != 1)", "brew pour"),
        ("# Prose\nbrew()", ""),
    ],
)
@pytest.mark.parametrize("split", [True, False])
def test_magics_and_prose_are_not_code(source, called, split):
    cells = read_notebook(notebook("from tea import brew, pour", source, split=split))
    facts = extract(cells.code, "python")
    assert not facts.partly_parsed
    calls = {each.chain.split()[-1] for each in facts.references if each.kind == "calls"}
    assert calls == set(called.split())


def test_a_large_notebook_is_read_by_its_files_lines_and_without_its_outputs(repo, lore):
    def line_of(part):
        return next(n for n, line in enumerate(text.split("\n"), 1) if part in line)

    sources = "# Of oolong é", "from tea import brew", "def steep():\n    x = 1\n    return brew()"
    text = notebook(*sources, output="lapsang " * 60_000)
    files = {
        "tea.py": "def brew(): ...\n",
        "a.ipynb": text.replace("\n", "\r\n"),
        "flat.ipynb": notebook(sources[1], "brew()", indent=None),
        "r.ipynb": notebook("sencha <- 1", output="lapsang", language="R"),
        "broken.ipynb": "<<<<<<< lapsang\n",
    }
    repo.commit("Start", files)
    repo.write("draft.ipynb", text)
    lore.update()
    callers = {
        (at.path, at.lines[0]) for hit in lore.explain("brew").callers for at in hit.evidence
    }
    call = line_of("return brew()")
    assert callers == {("a.ipynb", call), ("draft.ipynb", call), ("flat.ipynb", 1)}
    assert lore.explain(f"a.ipynb:{line_of('x = 1')}").node.id.endswith("steep")
    words = "oolong", "sencha", "lapsang"
    found = {word: {hit.path for hit in lore.search(word).results} for word in words}
    assert found == {"oolong": {"a.ipynb", "draft.ipynb"}, "sencha": {"r.ipynb"}, "lapsang": set()}
    with pytest.raises(LoregraphError, match="no notebook"):
        lore.explain("broken.ipynb")
