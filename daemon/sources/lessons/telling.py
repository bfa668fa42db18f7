"""Picks the sentences in which an agent tells a cause or a fix."""

import re
from collections.abc import Iterable, Sequence

import msgspec

from loregraph.daemon.sources.lessons import prose
from loregraph.daemon.sources.lessons.steps import Said

_SENTENCE_CHARS = 320
_ENOUGH_CHARS = 110
_TOLD_CHARS = 520
_LEAST_FIX = 1.0

_FILLER = re.compile(
    r"^(?:(?:ah|aha|oh|ok|okay|right|yes|yep|no|so|good|great|perfect|excellent|done"
    r"|fixed|clean|now"
    r"|that makes sense|exactly|confirmed|understood|found it|got it|i see|that's it"
    r"|(?:good|nice|great) \w+"
    r"|you're (?:absolutely )?right|all \w+)\s*[,.!:—–-]+\s*)+",
    re.I,
)
_NARRATION = re.compile(
    r"\b(?:let me|let's|i'll|i will|i'm going to|i need to (?:check|look|see|find"
    r"|understand)|want me to"
    r"|would you like|should i|shall i|let me know|if you(?:'d)? (?:want|like|prefer)"
    r"|my (?:bad|mistake)"
    r"|i apologi|sorry|diagnostics)|^now (?:run|verify|check|build|test)|\?$|^\||^<"
    r"|^(?:check|look|read|verify|runn)ing\b",
    re.I,
)
_STATUS = re.compile(
    r"\b(?:tests?|cases|lint\w*|builds?|checks?|suite|everything)\b[^.]{0,30}\b(?:pass\w*"
    r"|clean\w*|green|succe\w+)"
    r"|\b0 issues|\bcompiles\b",
    re.I,
)
_CAUSE_LABEL = re.compile(
    r"^(?:(?:i )?(?:found|see|can see|understand) |here's |that's )?(?:the )?(?:real "
    r"|actual |likely |main |core )?"
    r"(?:root cause|cause|problem|issue|bug|culprit|diagnosis|reason|what(?:'s| was"
    r"| is) (?:happening|wrong|going on))"
    r"(?: here| now| found)?(?:\s*[:—–!.-]+\s*|$| (?:is|was)(?: clear ?[:.—]| that|:)\s*)",
    re.I,
)
_FIX_LABEL = re.compile(
    r"^(?:here's )?(?:the |a )?(?:simplest |proper |real |right |suggested "
    r"|recommended )?(?:fix(?:es)?|solution|changes?"
    r"|what (?:i )?(?:changed|did|fixed)|summary|how it works)(?: made| applied"
    r"| of changes)?(?:\s*[:—–]+\s*|$)",
    re.I,
)
_NAMES_CAUSE = re.compile(
    r"\b(?:root cause|(?:is|are) the real (?:problem|issue)|the \w+ bug was|the (?:real "
    r"|actual )?(?:problem|issue|bug|cause|culprit|reason"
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
_NOW = re.compile(r"\w now \w+|\bnow \w+s\b|\bno longer\b", re.I)
_THE_FIX = re.compile(
    r"\b(?:the|\w+est) (?:fix|solution) (?:is|was|\w+s)\b(?! \*?not)|\bfixed by", re.I
)
_WAS = re.compile(r"\b(?:was|were|wasn't|weren't|didn't|previously|used to|the old)\b", re.I)
_ADVICE = re.compile(
    rf"(?:^|\b(?:need to|needs to|should|must|have to|is to|just|try|can) )(?:{_VERBS}"
    rf"|run)(?:e|ing)?\b",
    re.I,
)
_CONTRAST = re.compile(r"\b(?:instead of|rather than|so that|so|from \S+ to)\b|→", re.I)
_SIDE_WORK = re.compile(
    r"\b(?:changelog|readme|comments?|docs?|documentation|alias|tests?|test cases?|imports?)\b",
    re.I,
)
_LOOKING = (
    "check|look|read|see|run|verify|search|find|understand|examine|confirm|investigate|test|trace"
    "|try|take|know|think|start|review|inspect|grep|get|do|go|be|re-?run|build|rebuild|show|dig"
)
_PLAN = re.compile(
    r"(?:(?:now|next|so|then|also),? )?(?:let me|let's|i'll|i will|(?:(?:i|we) )?(?:just )?need to)"
    rf" (?:also |just |now |first )*+(?!(?:{_LOOKING})\b)|now (?=(?:{_VERBS}|fix|clean)e?\b)",
    re.I,
)
_DANGLING = re.compile(r"\b(?:is|to|like|are|was|be|this|with|as|so|now|of|from):$")
_VAGUE = re.compile(r"^(?:use|do|run|fixed?) (?:that|this|it|in)\b", re.I)
_RETRY = re.compile(
    r"(?:re-?run|retry|push|rebuild and|try (?:it|running|again)|run (?:it|that))\b", re.I
)
_ASIDE = re.compile(
    r"^(?:note\b|one (?:\w+ )?(?:thing|note|caveat)|pros?:|cons?:|for context"
    r"|the (?:good news|comment)"
    r"|the diagnosis is|worth a|net:|the result:|on your |quick orientation|you've hit"
    r"|i have (?:a|the) |that was it"
    r"|option \w|alternatively|if you\b|that should|this should|try (?:it|again))"
    r"|\b(?:should (?:now )?(?:work|be (?:resolved|fixed))|unaffected|unchanged|you asked)\b",
    re.I,
)
_REASSURING = re.compile(r"\b(?:is|are) (?:safe|fine|harmless|correct)\b|there's no|exactly what")
_CONJUNCTION = re.compile(r"^(?:But|And|So|However),? ")
_INTENDED = re.compile(r"\bas expected|\binvert|\b(?:deliberately|on purpose)|\(good\)", re.I)
_ADMISSION = re.compile(
    r"\b(?:bug|root cause|culprit|regression|fixed|valid|correctly|the fix|(?:the"
    r"|real) (?:problem|issue|cause)"
    r"|that's why|found it|because|you're right|good catch|i see (?:it|the))\b",
    re.I,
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
    line: int
    number: int
    """Among the sentences of its message."""
    is_plan: bool
    """It began with "Let me" or the like."""


def admits_fault(words: Iterable[Said]) -> bool:
    """Whether the agent treats the matter as a fault, and not as a wish or a question."""
    return any(_ADMISSION.search(said.text) for said in words)


def was_intended(words: Iterable[Said]) -> bool:
    """Whether a failure was brought about on purpose, as when a test is written first."""
    return any(_INTENDED.search(said.text) for said in words)


def names_cause(words: Iterable[Said]) -> bool:
    return any(s.label == "cause" or _NAMES_CAUSE.search(s.text) for s in _sentences(words))


def is_side_work(fix: Told) -> bool:
    """Whether all that it tells of is comments, documents and tests."""
    return all(_SIDE_WORK.search(prose.without_code(s)) for s in prose.sentences(fix.text))


def cause_in(before: Sequence[Said], after: Sequence[Said], about: set[str]) -> Told | None:
    """Why it went wrong. `after` was said once editing began; `about` is the problem's topic."""
    late = {id(said) for said in after}

    def score(sentence: _Sentence) -> float:
        bare = prose.without_code(sentence.text)
        if _is_remedy(sentence) or _ADVICE.match(bare):
            return 0
        is_named = sentence.label == "cause" or bool(_NAMES_CAUSE.search(bare))
        is_fault, is_reasoned = bool(_FAULT.search(bare)), bool(_EXPLAINS.search(bare))
        is_in_time = id(sentence.said) not in late or bool(_WAS.search(bare))
        is_apt = bool(prose.topic(sentence.text) & about) and not _REASSURING.search(bare)
        if not is_named and not (is_fault and is_reasoned and is_in_time and is_apt):
            return 0
        place = 0.5 * (sentence.number < 2)
        return 2.5 * is_named + is_fault + is_reasoned + place + _substance(sentence.text, about)

    # Between its edits, an agent explains its own slips.
    found = _sentences([*before, *after[-1:]])
    scores = list(map(score, found))
    if (top := max(scores, default=0)) <= 0:
        return None
    best = scores.index(top)
    chosen = _with_context(found, best)
    if _follows(found, best + 1) and not _is_remedy(following := found[best + 1]):
        is_close = following.line == found[best].line or len(found[best].text) < _ENOUGH_CHARS
        if is_close and not _ADVICE.search(following.text) and not following.text.endswith(":"):
            chosen.append(best + 1)
    told = _told(found, chosen, best, top)
    return msgspec.structs.replace(told, text=prose.finished(_CONJUNCTION.sub("", told.text)))


def fix_in(
    before: Sequence[Said], after: Sequence[Said], about: set[str], cause: Told | None
) -> Told | None:
    """What was changed, or else advised: the few sentences of one message that say it best."""
    late = {id(said) for said in after}

    def score(sentence: _Sentence) -> float:
        bare, is_late = prose.without_code(sentence.text), id(sentence.said) in late
        if sentence.label == "cause" or _NAMES_CAUSE.search(bare) or _RETRY.match(bare):
            return 0
        if _is_past(bare) and not (
            sentence.is_plan or _tells_change(bare) or _THE_FIX.search(bare) or _ADVICE.match(bare)
        ):
            return 0
        if cause and sentence.text.rstrip(":")[1:80] in cause.text:
            return 0
        shared = len(prose.topic(sentence.text) & about)
        is_closing = is_late and sentence.said is after[-1]
        kind = max(
            0.6 * (is_closing and sentence.number < 2 and shared >= 2),
            2.5 * bool(sentence.label == "fix" or _THE_FIX.search(bare)),
            2.0 * bool(is_late and not sentence.is_plan and _tells_change(bare)),
            1.0 * bool(sentence.is_plan or _ADVICE.search(bare)),
        )
        # Options that were weighed before the edit are not what was done.
        place = 1.0 * is_late + is_closing * (1.0 - 0.12 * min(sentence.number, 10))
        extras = 0.5 * bool(_CONTRAST.search(bare)) - 1.5 * bool(_SIDE_WORK.search(bare))
        # What is announced just before the first edit is that edit.
        is_mere_plan = sentence.is_plan and not (before and sentence.said is before[-1])
        doubts = is_mere_plan + 1.5 * (not shared) + bool(_VAGUE.search(bare))
        return kind and kind + place + extras - doubts + _substance(sentence.text, about)

    found = _sentences([*before, *after])
    scores = list(map(score, found))
    if (top := max(scores, default=0)) < _LEAST_FIX:
        return None
    best = scores.index(top)
    chosen = _with_context(found, best)
    is_lead_in = found[best].text.endswith(":") or len(found[best].text) < _ENOUGH_CHARS
    following = found[best + 1] if is_lead_in and _follows(found, best + 1) else None
    is_news = following and not (cause and following.text[1:80] in cause.text)
    if following and is_news and following.label != "cause" and not following.is_plan:
        chosen.append(best + 1)
    others = (n for n, s in enumerate(found) if s.said is found[best].said and n not in chosen)
    apt = (
        n
        for n in others
        if scores[n] >= 0.6 * top
        and len(prose.topic(found[n].text) & about) >= 2
        and not (found[n].text.endswith(":") or prose.leans_back(found[n].text))
    )
    chosen += sorted(apt, key=lambda n: -scores[n])[:2]
    return _told(found, chosen, best, top)


def _is_remedy(sentence: _Sentence) -> bool:
    bare = prose.without_code(sentence.text)
    is_announced = sentence.label == "fix" or sentence.is_plan or _THE_FIX.search(bare)
    return bool(is_announced) or _tells_change(bare)


def _is_past(bare: str) -> bool:
    return bool(_WAS.search(bare) or (_FAULT.search(bare) and _EXPLAINS.search(bare)))


def _tells_change(bare: str) -> bool:
    return bool(_DID.search(bare) or _NOW.search(bare))


def _substance(text: str, about: set[str]) -> float:
    shared = min(len(prose.topic(text) & about), 5)
    return 0.4 * shared + 0.5 * ("`" in text) - (len(text) < 50) - (len(text) > _SENTENCE_CHARS)


def _follows(found: list[_Sentence], index: int) -> bool:
    return index < len(found) and found[index].number > 0


def _with_context(found: list[_Sentence], index: int) -> list[int]:
    leans_back = _follows(found, index) and prose.leans_back(found[index].text)
    is_telling = leans_back and len(found[index - 1].text) > 50
    return [index, index - 1] if is_telling else [index]


def _told(found: list[_Sentence], chosen: list[int], best: int, score: float) -> Told:
    """As many of the chosen sentences as fit, in the order in which they were said."""
    kept, room = [], _TOLD_CHARS
    for index in chosen:
        if index == best or len(found[index].text) < room:
            kept.append(index)
            room -= len(found[index].text)
    text = " ".join(prose.finished(found[index].text) for index in sorted(kept))
    return Told(prose.cut(text, _TOLD_CHARS + len(kept) * 2), found[best].said, score)


def _sentences(steps: Iterable[Said]) -> list[_Sentence]:
    found: list[_Sentence] = []
    for said in steps:
        label, start = "", len(found)
        for number, line in prose.unfenced(said.text):
            for sentence in prose.sentences(prose.plain(line)):
                text = _FILLER.sub("", sentence)
                for name, pattern in (("cause", _CAUSE_LABEL), ("fix", _FIX_LABEL)):
                    if heading := pattern.match(text):
                        label, text = name, text[heading.end() :]
                if plan := _PLAN.match(text):
                    text = text[plan.end() :]
                if len(text.split()) < 5 or line.startswith("#") or _DANGLING.search(text):
                    continue
                is_cause = label == "cause" or _NAMES_CAUSE.search(text)
                is_status = not is_cause and _STATUS.search(text)
                if not (_NARRATION.search(text) or is_status or _ASIDE.search(text)):
                    index = len(found) - start
                    found.append(_Sentence(text, said, label, number, index, bool(plan)))
                label = ""
    return found
