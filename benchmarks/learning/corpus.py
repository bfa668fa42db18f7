"""The labels, joined with the chats that they point at. README.md here has their format."""

import json
import subprocess
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from loregraph.daemon.analysers.lessons.exchanges import Exchange, exchanges_of
from loregraph.daemon.analysers.lessons.runs import read_run
from loregraph.daemon.analysers.lessons.steps import FileEdit, Ran, Said, Where, steps_of
from loregraph.daemon.formats.chats import specstory
from loregraph.daemon.formats.chats.base import KnownChat
from loregraph.daemon.formats.chats.table import agent_format
from loregraph.events.types.lessons import Cited
from loregraph.projections.text.prose import Sentence

LABELS = Path(__file__).with_name("labels")
_TAGS = {"p": "problem", "c": "cause", "f": "fix", "why": "reason", "dec": "decision"}


@dataclass
class Chat:
    repository: str
    exchanges: list[Exchange]
    labels: list[dict]
    """One for each exchange."""
    is_written: bool = False


def mark_of(sentence: str) -> str:
    """How a label points at a sentence."""
    return f"{zlib.crc32(sentence.encode(errors='replace')):08x}"[:6]


def labelled(kind: str) -> Iterator[tuple[str, list[dict]]]:
    """Each repository as OWNER+NAME, with its rows."""
    for path in sorted((LABELS / kind).glob("*.jsonl")):
        yield path.stem, list(map(json.loads, path.read_text().splitlines()))


def git_object(clones: Path, repository: str, kind: str, name: str) -> bytes:
    command = ["git", "-C", clones / repository, "cat-file", kind, name]
    return subprocess.run(command, check=True, capture_output=True).stdout


def real_chats(clones: Path) -> Iterator[Chat]:
    for repository, rows in labelled("chats"):
        for row in rows:
            is_saved = row["format"] == "specstory"
            parse = specstory.parse_file if is_saved else agent_format(row["format"]).parse
            raw = git_object(clones, repository, "blob", row["blob"])
            turns = parse(raw, KnownChat(row["name"])).turns
            numbered = ((str(number), turn.event) for number, turn in enumerate(turns))
            exchanges = exchanges_of(steps_of(numbered, 0))
            by_line = {one["line"]: one for one in row["exchanges"]}
            lines = [turns[exchange.said.where.index].first_line for exchange in exchanges]
            yield Chat(repository, exchanges, [by_line.get(line, {}) for line in lines])


def written_chats() -> Iterator[Chat]:
    """Each file counts as one repository."""
    for path in sorted((LABELS / "written").glob("*.txt")):
        for chat in path.read_text().partition("\nQ | ")[0].split("=== chat\n")[1:]:
            blocks = f"\n{chat}".split("\n---")[1:]
            read = [_written(2 * number, block) for number, block in enumerate(blocks)]
            yield Chat(path.stem, [one for one, _ in read], [its for _, its in read], True)


def _written(index: int, block: str) -> tuple[Exchange, dict]:
    head, *lines = block.split("\n")
    given = dict(pair.split("=") for pair in head.split())
    labels = {"act": given.get("act", "").split("+"), "repair": int(given.get("repair", 0))}
    labels["outcome"] = given.get("out")
    asked, told = (Where(at, Cited(str(at), 0, 0), True) for at in (index, index + 1))
    typed, steps, tagged = [], [], []
    for line in lines:
        opening, _, text = line.partition(": ")
        speaker, _, tags = opening.partition(" ")
        if speaker == "edit":
            steps.append(FileEdit(told, (text,)))
        elif speaker == "run":
            command, _, result = text.partition(" -> ")
            output = result.replace("FAILED ", "Exit code 1\n", 1)
            steps.append(Ran(told, read_run(command, "", output)))
        elif speaker == "U":
            typed.append(text)
        elif speaker == "A":
            before = steps.pop().text + "\n" if steps and isinstance(steps[-1], Said) else ""
            steps.append(Said(told, before + text))
        if speaker in ("U", "A") and tags:
            tagged.append((tags.split(","), text))
    exchange = Exchange(Said(asked, "\n".join(typed), by_person=True), steps)
    for tags, text in tagged:
        marks = [mark_of(one.text) for one in exchange.asked + exchange.told if one.text in text]
        for tag in tags:
            labels.setdefault(_TAGS.get(tag.rstrip("!"), tag.rstrip("!")), []).extend(marks)
            labels.setdefault("clear", []).extend(marks if "!" in tag else ())
    return exchange, labels


def written_sentences(name: str) -> Iterator[tuple[str, Sentence, set[str]]]:
    """Those for one classifier, each with its file and its labels."""
    for path in sorted((LABELS / "sentences").glob(f"{name}*.txt")):
        for line in filter(None, path.read_text().splitlines()):
            tags, _, text = line.partition(": ")
            yield path.stem, Sentence(0, text), set(tags.split(","))
