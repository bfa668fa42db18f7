"""Rewrite a Vue or Svelte component as one script, with everything on the line where it was.

The scripts stay as they are. Of the markup only the code remains: a tag becomes a call, an
expression a statement, and a loop or a slot a block that declares its variables.
"""

import html
import re
from collections.abc import Iterator
from typing import NamedTuple

from loregraph.projections.text.words import word_list

_MARK = re.compile(r"<!--|<(/?)([A-Za-z][\w.:-]*+)|\{")
_ATTRIBUTE = re.compile(r"\s*+(?:(/?>)|([^\s=>{/]++|/)(\s*+=\s*+)?)?")
_BARE_VALUE = re.compile(r"(?:[^\s>/]|/(?!>))*+")
_IN_BRACES = re.compile(
    r"""[{}]|"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|`[^`]*+`|(?<=\s)//.*+|/\*[^*]*+\*/"""
)
_VUE_LOOP = re.compile(r"\s(?:in|of)\s")
_SVELTE_TAG = re.compile(r"\s*+([#:/@](?:else if|[a-z]++))")
_STORE = re.compile(r"(?<![\w$.])\$(?=[a-zA-Z])(\w++)")
_PATH = re.compile(r"\s*+[\w$.]++\s*+")
_NAME = re.compile(r"(?<![\w$])[A-Za-z_$][\w$]*+(?!\s*+:)")
_VOID = word_list("area base br col embed hr img input link meta source track wbr")
_SVELTE_ACTIONS = ("use", "transition", "in", "out", "animate")


class Script(NamedTuple):
    text: str
    language: str
    # False if there is markup that was not understood.
    is_whole: bool


class _Attribute(NamedTuple):
    name: str
    value: str
    # Where the value starts.
    position: int


def script_of(text: str, language: str) -> Script:
    return _Rewriter(text, is_vue=language == "vue").script()


class _Rewriter:
    def __init__(self, text: str, *, is_vue: bool) -> None:
        self._text, self._is_vue = text, is_vue
        self._pieces: list[tuple[int, str]] = []
        # The open elements, each with the code that closes its blocks.
        self._open: list[tuple[str, str]] = []
        self._language, self._is_whole = "typescript", True
        self._element_start = 0

    def script(self) -> Script:
        text, position = self._text, 0
        while mark := _MARK.search(text, position):
            position = mark.end()
            if mark[0] == "<!--":
                position = self._find("-->", position)
            elif mark[0] == "{":
                position = self._interpolation(mark.start())
            elif mark[1]:
                self._close(mark[2], position)
            else:
                position = self._element(mark[2], position)
        self._pieces.append((len(text), "".join(closing for _, closing in self._open)))
        written, row, rows_written, last = [], 0, 0, 0
        for start, code in self._pieces:
            row, last = row + text.count("\n", last, start), max(last, start)
            written.append("\n" * (row - rows_written) + code)
            rows_written = max(row, rows_written) + code.count("\n")
        return Script("".join(written), self._language, self._is_whole)

    def _find(self, closing: str, position: int) -> int:
        found = self._text.find(closing, position)
        self._is_whole &= found >= 0
        return len(self._text) if found < 0 else found

    def _closing_brace(self, start: int) -> int:
        depth = 0
        for token in _IN_BRACES.finditer(self._text, start):
            depth += (token[0] == "{") - (token[0] == "}")
            if depth == 0:
                return token.start()
        self._is_whole = False
        return len(self._text)

    def _element(self, tag: str, start: int) -> int:
        self._element_start = start
        attributes, position, is_closed = self._attributes(start)
        given = {attribute.name: attribute.value for attribute in attributes}
        is_markup = tag == "template" and given.get("lang", "html") == "html"
        is_block = self._is_vue and not self._open and not is_markup
        if is_block or tag in ("script", "style") or "v-pre" in given:
            end = position if is_closed or tag in _VOID else self._find(f"</{tag}", position)
            if tag == "script" and not self._open:
                self._script(given, position, end)
            self._is_whole &= not (is_block and tag == "template")
            return min(end + 1, len(self._text)) if end > position else position
        name = "".join(word[:1].upper() + word[1:] for word in tag.split("-"))
        is_component = tag[0].isupper() or "." in tag or (self._is_vue and "-" in tag)
        if is_component and _PATH.fullmatch(name):
            self._pieces.append((start, f";{tag if '.' in tag else name}();"))
        # A loop's variables hold in the attributes before it too.
        attributes.sort(key=lambda attribute: attribute.name != "v-for")
        write = self._vue_attribute if self._is_vue else self._svelte_attribute
        closing = "".join(map(write, attributes))
        if is_closed or tag in _VOID:
            self._pieces.append((position, closing))
        else:
            self._open.append((tag, closing))
        return position

    def _script(self, given: dict[str, str], start: int, end: int) -> None:
        if given.get("lang") in ("tsx", "jsx"):
            self._language = "tsx"
        if _PATH.fullmatch(re.sub(r"[/@~-]", "", given.get("src", ""))):
            self._pieces.append((start, f';export {{ default }} from "{given["src"]}";'))
        code = _without_last_comment(self._text[start:end])
        self._pieces.append((start, (";" if self._pieces else "") + code))

    def _attributes(self, position: int) -> tuple[list[_Attribute], int, bool]:
        text = self._text
        found: list[_Attribute] = []
        while position < len(text) and (token := _ATTRIBUTE.match(text, position)):
            if token[1]:
                return found, token.end(), token[1] == "/>"
            start = end = position = token.end()
            if token[3] or not token[2]:
                opening = text[start : start + 1]
                if opening == "{" and not self._is_vue:
                    end = position = self._closing_brace(start) + 1
                elif opening in ('"', "'"):
                    start, end = start + 1, self._closing_quote(opening, start + 1)
                    position = end + 1
                elif bare := _BARE_VALUE.match(text, start):
                    end = position = bare.end()
            found.append(_Attribute(token[2] or "", text[start:end], start))
        self._is_whole = False
        return found, len(text), True

    def _closing_quote(self, quote: str, position: int) -> int:
        end = self._find(quote, position)
        while not self._is_vue and (brace := self._text.find("{", position, end)) >= 0:
            position = self._closing_brace(brace)
            end = end if position < end else self._find(quote, position)
        return end

    def _close(self, tag: str, position: int) -> None:
        # An end tag may be left out, but not dozens in a row.
        if any(name == tag for name, _ in self._open[-50:]):
            name = ""
            while name != tag:
                name, closing = self._open.pop()
                self._pieces.append((position, closing))

    def _expression(self, position: int, code: str) -> None:
        stores = "" if self._is_vue else "".join(f"[{name}];" for name in _STORE.findall(code))
        self._pieces.append((position, f";{stores}[{_without_last_comment(code)}];"))

    def _interpolation(self, start: int) -> int:
        if not self._is_vue:
            end = self._closing_brace(start)
            self._svelte_tag(start + 1, self._text[start + 1 : end])
            return end
        if not (self._open and self._text.startswith("{{", start)):
            return start + 1
        end = self._find("}}", start)
        self._expression(start + 2, html.unescape(self._text[start + 2 : end]))
        return end

    def _vue_attribute(self, attribute: _Attribute) -> str:
        """Write its code, and return what closes that after the element."""
        name, value, position = attribute
        value = html.unescape(value) if ";" in value else value
        if name == "v-for" and len(parts := _VUE_LOOP.split(value, 1)) == 2:
            # It is written first, at the element's start, so it must not take up lines.
            loop = _loop(parts[0].strip().strip("()"), _without_last_comment(parts[1]))
            self._pieces.append((self._element_start, loop.replace("\n", " ")))
            return "}}"
        if name.startswith(("v-slot", "#", "slot-scope")):
            self._pieces.append((position, _block(value)))
            return "}"
        if name.startswith(("@", "v-on:")) and not _PATH.fullmatch(value):
            self._pieces.append((position, f";{{{_without_last_comment(value)}}};"))
        elif name.startswith((":", ".", "@", "v-")):
            words = re.split(r"[:.]", name.lstrip(":."))[0].split("-")
            camel = words[0] + "".join(map(str.capitalize, words[1:]))
            # `:count` alone binds `count`, and `v-focus` is the script's `vFocus`.
            is_named = name.startswith("v-") or not value.strip()
            if is_named and camel.isidentifier() and camel not in ("class", "for", "default"):
                self._expression(position, camel)
            self._expression(position, value)
        return ""

    def _svelte_attribute(self, attribute: _Attribute) -> str:
        name, value, position = attribute
        kind, _, target = name.partition("|")[0].partition(":")
        if kind == "let":
            self._pieces.append((position, _block(value or target)))
            return "}"
        if _PATH.fullmatch(target) and kind in _SVELTE_ACTIONS:
            self._pieces.append((position, f";{target}();"))
        for start, end in self._braces(position, position + len(value)):
            self._svelte_tag(start, self._text[start:end])
        return ""

    def _braces(self, position: int, limit: int) -> Iterator[tuple[int, int]]:
        while (start := self._text.find("{", position, limit)) >= 0:
            position = self._closing_brace(start)
            yield start + 1, position

    def _svelte_tag(self, position: int, code: str) -> None:
        found = _SVELTE_TAG.match(code)
        word, code = (found[1], code[found.end() :]) if found else ("", code)
        if word.startswith("/"):
            self._close("#" + word[1:], position)
        elif word == "#each":
            items, _, names = code.rpartition(" as ") if " as " in code else (code, "", "")
            names, bracket, key = names.partition("(")
            self._pieces.append((position, _loop(names, items.partition(" as const")[0])))
            self._expression(position, bracket + key)
            self._open.append((word, "}}"))
        elif word == "#snippet":
            self._pieces.append((position, _block(code.partition("(")[2])))
            self._open.append((word, "}"))
        elif word.startswith("#"):
            code, *results = re.split(r"\s(?:then|catch)\b(?!\()", code)
            self._expression(position, code)
            self._pieces.append((position, _block(" ".join(results))))
            self._open.append((word, "}"))
        elif word in (":then", ":catch"):
            self._pieces.append((position, _block(code).removeprefix(";{")))
        elif word == "@const":
            self._pieces.append((position, f";const {code};"))
        else:
            self._expression(position, code)


def _block(pattern: str) -> str:
    """Open a block in which the names of `pattern` hide the script's."""
    names = _NAME.findall(re.sub(r"=[^,}]*", "", pattern))
    return ";{" + "".join(f"let {name};" for name in names)


def _loop(names: str, items: str) -> str:
    first, _, others = names.partition(",")
    if not first.strip().isidentifier():
        first, others = "_", names
    used = items.strip().removeprefix("$") if _PATH.fullmatch(items) else ""
    return f";[{used}];for (const {first.strip()} of {items}) {{{_block(others)}"


def _without_last_comment(code: str) -> str:
    """It would hide whatever is written after it on that line."""
    return re.sub(r"(?:^|(?<=\s))//[^\n'\"`]*+$", "", code)
