"""Picks the sentences in which an agent tells a cause or a fix."""

import re
from collections.abc import Iterable, Sequence

import msgspec

from loregraph.daemon.sources.lessons import prose
from loregraph.daemon.sources.lessons.steps import Said

_SENTENCE_CHARS = 320
_ENOUGH_CHARS = 110

_FILLER = re.compile(
    r"^(?:(?:ah|aha|oh|ok|okay|right|yes|yep|no|so|good|great|perfect|excellent|done"
    r"|fixed|clean|now"
    r"|exactly|confirmed|understood|found it|got it|i see|that's it|(?:good|nice|great) \w+"
    r"|you're (?:absolutely )?right|all \w+)\s*[,.!:—–-]+\s*)+",
    re.I,
)
_NARRATION = re.compile(
    r"\b(?:let me|let's|i'll|i will|i'm going to|i need to (?:check|look|see|find"
    r"|understand)|want me to"
    r"|would you like|should i|shall i|let me know|if you(?:'d)? (?:want|like|prefer)"
    r"|my (?:bad|mistake)"
    r"|i apologi|sorry)|\?$|^\||^<|^(?:check|look|read|verify|runn)ing\b",
    re.I,
)
_STATUS = re.compile(
    r"\b(?:tests?|lint\w*|builds?|checks?|suite|everything)\b[^.]{0,30}\b(?:pass\w*"
    r"|clean\w*|green|succe\w+)"
    r"|\b0 issues|\bcompiles\b",
    re.I,
)
_CAUSE_LABEL = re.compile(
    r"^(?:(?:i )?(?:found|see|can see|understand) |here's |that's )?(?:the )?(?:real "
    r"|actual |likely |main |core )?"
    r"(?:root cause|cause|problem|issue|bug|culprit|diagnosis|reason|what(?:'s| was"
    r"| is) (?:happening|wrong|going on))"
    r"(?: here| now| found)?(?:\s*[:—–!.-]+\s*|$| (?:is|was)(?: clear[:.]| that|:)\s*)",
    re.I,
)
_FIX_LABEL = re.compile(
    r"^(?:here's )?(?:the |a )?(?:simplest |proper |real |right |suggested "
    r"|recommended )?(?:fix(?:es)?|solution|changes?"
    r"|what (?:i )?(?:changed|did|fixed)|summary)(?: made| applied| of changes)?(?:\s*[:—–]+\s*|$)",
    re.I,
)
_NAMES_CAUSE = re.compile(
    r"\b(?:root cause|the (?:real |actual )?(?:problem|issue|bug|cause|culprit|reason"
    r"|error) (?:here )?(?:is|was)"
    r"|caused by|(?:fail|happen|occur|break|crash)\w* because|(?:that|this|which)(?:'s| is) why)\b",
    re.I,
)
_EXPLAINS = re.compile(
    r"\b(?:because|since|so|but|due to|caus\w+|which means|while|whereas)\b", re.I
)
_FAULT = re.compile(
    r"n't\b|\b(?:not|never|no|only|missing|wrong|fail\w*|stale|mismatch\w*|instead|before"
    r"|still|twice"
    r"|hard-?coded|always|expects?|requires?|collaps\w+|ignor\w+|skip\w+|silently|empty"
    r"|nil|null)\b",
    re.I,
)
_VERBS = (
    "add|chang|updat|remov|replac|mov|switch|delet|renam|wrapp?|bump|pinn?|dropp?|revert|us|pass|set"
    "|mak|extract|guard|defer|convert|restor|rewrit|disabl|enabl|increas|reduc|skipp?|stripp?|correct"
    "|install|upgrad|downgrad|adjust|implement|introduc|normali[sz]|swapp?|reorder|gat|creat|treat"
)
_DID = re.compile(
    rf"(?:^|\bI(?:'ve| have)? (?:also )?|[:—–-] )(?:(?:{_VERBS})ed|made|rewrote|set|split|fixed)\b",
    re.I,
)
_NOW = re.compile(r"\w`? now \w+|\bnow \w+s\b|\bno longer\b|\b(?:the fix|fixed by|fix is)\b", re.I)
_ADVICE = re.compile(
    rf"(?:^|\b(?:need to|needs to|should|must|have to|is to|just|try|can) )(?:{_VERBS}"
    rf"|run)(?:e|ing)?\b",
    re.I,
)
_CONTRAST = re.compile(r"\b(?:instead of|rather than|so that|so|from \S+ to)\b|→", re.I)
_SIDE_WORK = re.compile(
    r"\b(?:changelog|readme|comments?|docs?|tests?|test cases?|imports?)\b", re.I
)


class Told(msgspec.Struct, frozen=True):
    text: str
    said: Said
    score: float


class _Sentence(msgspec.Struct, frozen=True):
    text: str
    said: Said
    label: str
    """`cause` or `fix`, if it comes right under such a heading."""


def cause_in(steps: Iterable[Said], about: set[str]) -> Told | None:
    """Why it went wrong. `about` is the topic of the problem."""

    def score(sentence: _Sentence) -> float:
        bare = prose.without_code(sentence.text)
        if sentence.label == "fix" or _DID.match(bare) or _NOW.search(bare):
            return 0
        is_named = sentence.label == "cause" or bool(_NAMES_CAUSE.search(bare))
        is_fault, is_reasoned = bool(_FAULT.search(bare)), bool(_EXPLAINS.search(bare))
        if not is_named and not (is_fault and is_reasoned):
            return 0
        return 2.5 * is_named + is_fault + is_reasoned + _substance(sentence.text, about)

    found = _sentences(steps)
    # Among equals, a later diagnosis corrects an earlier one, but a message's first is its gist.
    order = {id(sentence.said): number for number, sentence in enumerate(found)}
    scores = [s and s + 0.3 * order[id(x.said)] / len(found) for x in found for s in [score(x)]]
    return _best(found, scores)


def fix_in(before: Sequence[Said], after: Sequence[Said], about: set[str]) -> Told | None:
    """What was changed, or else advised. `after` is what was said after the last edit."""
    late = {id(said) for said in after}

    def score(sentence: _Sentence) -> float:
        bare, is_late = prose.without_code(sentence.text), id(sentence.said) in late
        if sentence.label == "cause":
            return 0
        kind = max(
            3.0 * (sentence.label == "fix"),
            2.0 * bool(is_late and (_DID.search(bare) or _NOW.search(bare))),
            2.0 * bool(re.search(r"\b(?:the|simplest) (?:fix|solution) (?:is|was)\b", bare, re.I)),
            1.0 * bool(_ADVICE.search(bare)),
        )
        extras = is_late + 0.5 * bool(_CONTRAST.search(bare)) - bool(_SIDE_WORK.search(bare))
        return kind and kind + extras + _substance(sentence.text, about)

    found = _sentences([*before, *after])
    return _best(found, list(map(score, found)))


def _substance(text: str, about: set[str]) -> float:
    shared = min(len(prose.topic(text) & about), 4)
    return 0.4 * shared + 0.5 * ("`" in text) - (len(text) < 50) - (len(text) > _SENTENCE_CHARS)


def _best(found: list[_Sentence], scores: list[float]) -> Told | None:
    if (top := max(scores, default=0)) <= 0:
        return None
    index = scores.index(top)
    best = found[index]
    text = prose.finished(best.text)
    before = [s for s in found[max(index - 1, 0) : index] if s.said is best.said]
    after = [s for s in found[index + 1 : index + 2] if s.said is best.said]
    if before and re.match(
        r"(?:it|this|that|these|they|so|but|which|both|since then)\b", text, re.I
    ):
        text = f"{prose.finished(before[0].text)} {text}"
    elif after and len(text) < _ENOUGH_CHARS and after[0].label in ("", best.label):
        text = f"{text} {prose.finished(after[0].text)}"
    return Told(prose.cut(text, _SENTENCE_CHARS + _ENOUGH_CHARS), best.said, top)


def _sentences(steps: Iterable[Said]) -> list[_Sentence]:
    found = []
    for said in steps:
        label = ""
        for _, line in prose.unfenced(said.text):
            for sentence in prose.sentences(prose.plain(line)):
                text = _FILLER.sub("", sentence)
                for name, pattern in (("cause", _CAUSE_LABEL), ("fix", _FIX_LABEL)):
                    if heading := pattern.match(text):
                        label, text = name, text[heading.end() :]
                is_empty = len(text.split()) < 5 or line.startswith("#")
                if not (is_empty or _NARRATION.search(text) or _STATUS.search(text)):
                    found.append(_Sentence(text, said, label))
                    label = ""
    return found
