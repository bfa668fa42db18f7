"""Every string of every event is erased, unless it is an id or a word of our own."""

import itertools
import shutil
import typing

import msgspec
import msgspec.inspect as kinds
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from loregraph.daemon.analysers.code import languages
from loregraph.events.log.drafts import draft
from loregraph.events.log.erasure import Eraser, rules_for
from loregraph.events.log.reader import LogReader
from loregraph.events.support.ordering import ordered_json
from loregraph.events.types import code_facts, registers
from loregraph.events.types.authored import Field, Write
from loregraph.events.types.catalog import EVENT_TYPES
from loregraph.events.types.fields import Shape, Verbatim, mask_fields, texts_in
from support import chats, troubles
from support.logs import write_log
from support.repos import HISTORY
from support.watching import stored_bytes

MARKER = "Quokka Zebu"
SPELLINGS = ["Quokka Zebu", "quokka-zebu", "QUOKKA_ZEBU", "Quokka\n  Zebu", "QuokkaZebu"]


def filled(kind, text):
    """As JSON would have it: a value of that type, with `text()` in every string."""
    match kind:
        case kinds.StrType():
            return text()
        case kinds.AnyType():
            return {text(): [text()], "name": text()}
        case kinds.StructType():
            fields = {field.encode_name: filled(field.type, text) for field in kind.fields}
            return list(fields.values()) if kind.array_like else fields
        case kinds.UnionType():
            return filled(kind.types[0], text)
        case kinds.DictType():
            return {filled(kind.key_type, text): filled(kind.value_type, text)}
        case kinds.VarTupleType() | kinds.ListType():
            return [filled(kind.item_type, text)]
        case kinds.TupleType():
            return [filled(item, text) for item in kind.item_types]
        case kinds.LiteralType():
            return kind.values[0]
    return {kinds.IntType: 1, kinds.FloatType: 0.5, kinds.BoolType: True}[type(kind)]


def example(kind, text):
    return msgspec.convert(filled(kinds.type_info(kind), text), kind)


@pytest.mark.parametrize("name", EVENT_TYPES)
@settings(max_examples=10)
@given(data=st.data())
def test_no_string_of_any_event_keeps_an_erased_text(name, data):
    around = st.sampled_from(["", "a/", "see ", "0a1b2c3d "])
    text = st.tuples(around, st.sampled_from(SPELLINGS), around.map(lambda s: s[::-1])).map("".join)
    event = example(EVENT_TYPES[name], lambda: data.draw(text))
    body = Eraser(rules_for(MARKER)).mask_body(ordered_json(event), event)
    assert b"quokka" not in body.lower()
    assert msgspec.json.decode(body, type=type(event))


def test_a_marker_in_every_string_of_every_event_is_in_no_file_and_no_answer(repo, lore):
    repo.commit("base")
    spellings = itertools.cycle(SPELLINGS)
    events = [example(kind, spellings.__next__) for kind in EVENT_TYPES.values()]
    # No fold could make sense of them, so they are filed as a later release's would be.
    drafts = [msgspec.structs.replace(draft(event), version=99) for event in events]
    repo.store.mkdir()
    write_log(repo.store / "events.db", drafts)
    holding = sum(b"quokka" in drafted.body.lower() for drafted in drafts)
    assert lore.erase(MARKER, yes=True).erased == holding > len(events) - 3
    assert b"quokka" not in stored_bytes(repo.store).lower()
    assert "quokka" not in repo.cli("log", "--json").stdout.lower()


def test_a_marker_in_every_string_of_a_working_log_is_in_no_file_and_no_answer(repo, lore):
    repo.commit("Use a queue\n\nBecause it is slow.", {troubles.FILE: '"""Doc."""\ndef f(): f()\n'})
    repo.write(f"{HISTORY}/a.md", troubles.solved() + chats.user("bye"))
    lore.add("A", observation="one", about=troubles.FILE, tag="t")
    lore.relate("A", "uses", "A")
    lore.update()
    lore.daemon("stop")
    with LogReader(repo.store / "events.db") as log:
        records = list(log.read())
    marked = [
        mask_fields(record.event(), lambda text: text and f"{text} {MARKER}") for record in records
    ]
    drafts = [
        msgspec.structs.replace(draft(e), id=r.id) for e, r in zip(marked, records, strict=True)
    ]
    shutil.rmtree(repo.store)
    repo.store.mkdir()
    write_log(repo.store / "events.db", drafts)
    assert lore.log(type="turn").events[0].body["blocks"][0][2].endswith(MARKER)
    lore.erase(MARKER, yes=True)
    assert b"quokka" not in (stored_bytes(repo.store) + stored_bytes(repo.root / ".data")).lower()
    for verb in ("log", "runs", "status", "brief", "patterns", "search invoice", "search A"):
        assert "quokka" not in str(repo.json(*verb.split())).lower()


def test_the_words_that_are_spared_are_all_that_we_write():
    [shape] = [mark for mark in typing.get_args(Field) if isinstance(mark, Shape)]
    fields = {value for name, value in vars(registers).items() if name.lower() == value}
    extras = {"insight", "llm_input", "ontology", "stands_for", "supersedes"}
    assert fields - set(shape.pattern.split("|")) == extras
    assert set(code_facts.LANGUAGES.split()) == {*languages.LANGUAGES, *languages.MANIFESTS}
    write = Write(field="name", key="0123abcd", value="name", hash="0123abcd")
    assert mask_fields(write, str.upper) == msgspec.structs.replace(write, value="NAME")


def test_a_field_that_is_marked_verbatim_is_spared_whole():
    class Reply(msgspec.Struct):
        address: typing.Annotated[dict[str, str], Verbatim]
        text: str

    assert mask_fields(Reply({"a": "b"}, "c"), str.upper) == Reply({"a": "b"}, "C")
    assert texts_in([Reply({"a": "b"}, "c"), {"d": ("e",)}]) == {"c", "d", "e"}
