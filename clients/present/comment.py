"""Draws a page as a comment on a pull request.

A forge does more with text than markdown does: `@name` calls somebody, `#12` and addresses become
links. No backslash stops those, so every word that is not plain prose goes in a code span.
"""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from loregraph.clients.present import markdown
from loregraph.clients.present.inline import Code, Either, Phrase, Quote, Styled, Text
from loregraph.clients.present.page import Block, Item, Page, Section
from loregraph.events.support.wording import flat, shortened

# GitHub refuses a comment of more than 65,536 characters.
_MOST_TOKENS = 15_000
_WORD = re.compile(r"`([^`]+)`|([(\"'“]*)([^\s`]+?|`)([)\"'”.,;:!?]*)(?=[\s`]|$)")
_PLAIN = re.compile(r"(?!www\.|gh-\d)[^\W_]*(?:[-'’/.,][^\W_]+)*[%…]?|[(—–\"'“”).,;:!?…-]", re.I)


def draw(page: Page) -> str:
    inert = replace(
        page,
        blocks=list(map(_block, page.blocks)),
        title=_text(page.title),
        for_more=_text(page.for_more),
    )
    inert.blocks += [("Note: ", _text(note)) for note in page.notes]
    inert.notes, inert.state = (), None
    return markdown.draw(inert, _MOST_TOKENS, level=2)


def _block(block: Block) -> Block:
    if isinstance(block, Section):
        return replace(block, items=list(map(_item, block.items)))
    if isinstance(block, dict):
        return {label: _text(said) for label, said in block.items()}
    return _text(block)


def _item(item: Item) -> Item:
    return replace(
        item,
        title=_text(item.title),
        text=_text(item.text),
        place=_text(item.place),
        details=list(map(_text, item.details)),
        marks=list(map(_text, item.marks)),
        facts={label: list(map(_text, texts)) for label, texts in item.facts.items()},
    )


def _text(text: Text) -> Text:
    match text:
        case tuple():
            return tuple(map(_text, text))
        case Styled():
            return _text(text.text)
        case Either(person=str(flag)) if flag.startswith("--"):
            return Code(flag)
        case Either():
            return _text(text.agent)
        case Code() | None:
            return text
        case Quote():
            said = shortened(flat(text.text), text.most_chars)
            return ("“", *_words(said.replace("“", '"').replace("”", '"')), "”")
        case Phrase():
            return tuple(_words(shortened(text.text, text.most_chars)))
        case _:
            return tuple(_words(text))


def _words(said: str) -> Iterator[Text]:
    end = 0
    for found in _WORD.finditer(said):
        code, opening, word, closing = found.groups()
        yield said[end : found.start()]
        end = found.end()
        if code:
            yield Code(code)
        else:
            yield (opening, word if _PLAIN.fullmatch(word) else Code(word), closing)
    yield said[end:]
