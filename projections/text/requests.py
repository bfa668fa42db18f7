"""What a person's message asks for, in a line without markup."""

import itertools
import re
from collections.abc import Iterator

from loregraph.events.support.wording import flat
from loregraph.projections.text.prose import sentences_in
from loregraph.projections.text.shortening import cut
from loregraph.projections.text.words import word_list

NOT_TYPED = (
    *("<local-command", "<task-notification", "<bash-", "<system-reminder", "Caveat:"),
    *("[Image: ", "[Request interrupted", "This session is being continued"),
)
"""How the messages begin that an agent's program sends as the person."""

_READ_CHARS = 1500
_ENOUGH_CHARS = 40
_MOST_BLOCKS = 20
_TAG = re.compile(r"</?([a-z][\w-]*)[^<>\n]{0,500}>")
_SPOKEN_IN = ("user_query", "user_request", "user_message")
_HOUSEKEEPING = word_list(
    """clear compact config context cost effort exit fast help ide login logout mcp memory model
    new permissions plugin rename resume status usage"""
)


def as_typed(message: str) -> str:
    """Without the tagged blocks that a program put before it. A slash command is kept in tags."""
    if message.startswith("<command-"):
        inside = (message.partition(f"<command-{tag}>")[2] for tag in ("name", "args"))
        return " ".join(part.partition("</command-")[0] for part in inside).strip()
    for _ in range(_MOST_BLOCKS):
        if not (tag := _TAG.match(message := message.lstrip())):
            break
        inner, end, after = message[tag.end() :].partition(f"</{tag[1]}>")
        message = after if end and after.strip() and tag[1] not in _SPOKEN_IN else inner
    return message


def request_in(message: str, most_chars: int) -> str:
    """Empty if it asks nothing of the project."""
    if message.startswith(NOT_TYPED):
        return ""
    typed = as_typed(message)[:_READ_CHARS]
    command = typed.split(maxsplit=1)[0][1:] if typed.startswith("/") else ""
    if command in _HOUSEKEEPING or typed.startswith('{"'):
        return ""
    said = ""
    for part in _parts(typed):
        said = f"{said} {part}".strip()
        if len(said) >= max(_ENOUGH_CHARS, most_chars // 2) and not said.endswith(":"):
            break
    return cut(said, most_chars).rstrip(".:,")


def _parts(typed: str) -> Iterator[str]:
    """A pasted plan goes by its heading, and not by the words that hand it over."""
    sentences = list(itertools.islice(sentences_in(typed), 8))
    for before, sentence in zip([None, *sentences], sentences[:2], strict=False):
        is_handed_over = before is None or before.text.endswith(":")
        if sentence.form == "heading" and is_handed_over and " " in sentence.text:
            yield _bare(sentence.text.removeprefix("Plan: "))
            return
    for sentence in sentences:
        yield _bare(sentence.text)


def _bare(sentence: str) -> str:
    """An address goes by its end."""
    words = []
    for word in flat(_TAG.sub(" ", sentence.replace("`", ""))).split(" "):
        if "://" in word or (word.startswith("@") and "/" in word):
            word = "/".join(word.rstrip("/").split("/")[-2:]).lstrip("/@")
        words.append(word)
    return "".join(filter(str.isprintable, " ".join(words)))
