"""Fits the classifier that tells English from other languages.

    python benchmarks/learning/language.py CLONES

It learns from Sphinx's translations, commit messages and the invented chats, and from no real chat.
"""

import ast
import itertools
import random
import subprocess
import sys
from collections import Counter
from pathlib import Path

from corpus import LABELS
from fitting import Example, fit, save

from loregraph.projections.learned.language import letter_runs, prose_words

SPHINX = "sphinx-doc+sphinx"
IN_ENGLISH = (SPHINX, "pallets+flask", "pytest-dev+pytest", "caddyserver+caddy", "entireio+cli")
TEXTS_A_LANGUAGE = 400
COMMITS_A_REPOSITORY = 3000
FEWEST_USES = 15
FREEDOM = 10


def git(clone: Path, *arguments: str) -> list[str]:
    done = subprocess.run(["git", "-C", clone, *arguments], check=True, capture_output=True)
    return done.stdout.decode(errors="replace").split("\n")


def translations(lines: list[str]) -> dict[str, str]:
    """Of a .po file."""
    entries = []
    for line in lines:
        if line.startswith("msg"):
            entries.append([line.split()[0], ast.literal_eval(line.partition(" ")[2])])
        elif line.startswith('"'):
            entries[-1][1] += ast.literal_eval(line)
    pairs = itertools.pairwise(entries)
    return {a: b for (kind, a), (then, b) in pairs if (kind, then) == ("msgid", "msgstr") and a}


def texts_of(clones: Path) -> list[tuple[str, str]]:
    """Each with its language."""
    chance, english, texts = random.Random(0), set(), []
    for path in git(clones / SPHINX, "ls-tree", "-r", "--name-only", "HEAD", "sphinx/locale"):
        if path.endswith(".po") and not (language := path.split("/")[2]).startswith("en"):
            pairs = translations(git(clones / SPHINX, "show", f"HEAD:{path}"))
            english |= pairs.keys()
            own = [b for a, b in pairs.items() if b and b != a]
            texts += [(language, t) for t in chance.sample(own, min(len(own), TEXTS_A_LANGUAGE))]
    for name in IN_ENGLISH:
        lines = git(clones / name, "log", f"-{COMMITS_A_REPOSITORY}", "--no-merges", "--format=%B")
        lines = sorted({line for line in lines if "-by: " not in line.lower()})
        english.update(chance.sample(lines, min(len(lines), COMMITS_A_REPOSITORY)))
    for path in sorted((LABELS / "written").glob("*.txt")):
        said = [line for line in path.read_text().splitlines() if line[:1] in ("U", "A")]
        texts += [(path.stem[:2], line.partition(": ")[2]) for line in said]
    return texts + [("en", text) for text in sorted(english)]


def examples_of(texts: list[tuple[str, str]]) -> list[Example]:
    """Each counts as a repository, as a word that only one language uses must be kept."""
    found = [
        Example(text, letter_runs(words), set() if language == "en" else {"foreign"})
        for language, text in texts
        if len(words := prose_words(text)) > 1 or not "".join(words).isascii()
    ]
    uses = Counter(run for one in found for run in one.features)
    for one in found:
        one.features = {run: n for run, n in one.features.items() if uses[run] >= FEWEST_USES}
    return found


if __name__ == "__main__":
    examples = examples_of(texts_of(Path(sys.argv[1])))
    save("language", fit(examples, ["foreign"], FREEDOM))
