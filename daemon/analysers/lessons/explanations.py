"""Picks the sentences in which an agent tells a cause or a fix."""

import functools
import re
from collections.abc import Iterable, Sequence

import msgspec

from loregraph.daemon.analysers.lessons.steps import Said
from loregraph.projections.text.fences import unfenced, without_code
from loregraph.projections.text.sentences import finished, leans_back, plain, split_sentences
from loregraph.projections.text.shortening import cut
from loregraph.projections.text.words import topic_of

_SENTENCE_CHARS = 320
_ENOUGH_CHARS = 110
_PASSAGE_CHARS = 200
_STUB_CHARS = 60
_BRIEF_CHARS = 600
_TOLD_CHARS = 520
SURE_CAUSE = 4.0
_LEAST_FIX = 1.0
_LEAST_DEED = 2.0
# Among so few sentences, none is chosen over a better one.
_FEW = 4

_FILLER = re.compile(
    r"^(?:(?:ah|aha|oh|ok|okay|right|yes|yep|no|so|good|great|perfect|excellent|done"
    r"|fixed|clean|now"
    r"|that makes sense|exactly|confirmed|understood|found it|got it|i see|that's it"
    r"|(?:good|nice|great) \w+|your \w+ (?:was|is) (?:right|correct)"
    r"|you're (?:absolutely )?right|all (?:\w+ (?=fixed|done))?\w+)(?:[,.!:]+|\s*[—–]| -)\s*)+",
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
    r"|\b0 issues|\bcompiles\b|\b(?:both|all) pass",
    re.I,
)
_CAUSE_LABEL = re.compile(
    r"^(?:(?:i )?(?:found|see|can see|understand) |here's |that's )?(?:the )?(?:real "
    r"|actual |likely |main |core )?"
    r"(?:root cause|cause|problem|issue|bug|culprit|diagnosis|reason|what(?:'s| was"
    r"| is) (?:happening|wrong|going on))"
    r"(?: here| now| found)?(?:\s*[:—–!.-]+\s*|$| (?:is|was)(?: (?:clear|simple) ?[:.—-]| that"
    r"|:)\s*)|^(?:two|three) (?:\w+ )?(?:bugs|problems|issues)(?: here)?:\s*",
    re.I,
)
_FIX_LABEL = re.compile(
    r"^(?:here's )?(?:the |a )?(?:simplest |proper |real |right |suggested "
    r"|recommended )?(?:fix(?:es)?|solution|changes?"
    r"|what (?:i )?(?:changed|did|fixed)|summary|how it works)(?: made| applied"
    r"| of changes| is (?:simple|easy|straightforward))?(?:\s*[:—–]+\s*| - |$)",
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
    "add|chang|updat|remov|replac|mov|switch|delet|renam|wrapp?|bump|pinn?|dropp?|revert|us"
    "|pass|set"
    "|mak|extract|guard|defer|convert|restor|rewrit|disabl|enabl|increas|reduc|skipp?|stripp?"
    "|correct"
    "|install|upgrad|downgrad|adjust|implement|introduc|normali[sz]|swapp?|reorder|gat|creat|treat"
    "|rais|lower|default|fix|patch|handl|appli|appl|cast|wir|widen|clear|reset|refactor|declar"
    "|import"
    "|regist|register|escap|encod|await|allow|point|regenerat|configur|modifi|resolv|lock|sort"
)
_DID = re.compile(
    rf"(?:^|\bI(?:'ve| have)? (?:also )?|[:—–-] )(?:(?:{_VERBS})ed|made|rewrote|set|split|put)\b"
    r"(?<!: used)"
    r"|\bI(?:'ve| have)? (?:also |just |now )?(?!check|look|search|notic|review|verifi|confirm|test"
    r"|miss|assum|inspect|trac|identifi|need|want|introduc|expect|mention|suggest|flagg)\w{3,}ed\b",
    re.I,
)
_CLAIM = re.compile(rf"(?:^|[.!] )(?:I(?:'ve| have)? (?:{_VERBS})ed\b|Fixed\b|Done\b)", re.I | re.M)
_REPAIR = re.compile(
    r"(?:^\W{0,8}|[.!—] )(?:(?:both|all) (?:\w+ )?)?"
    r"(?:fixed\b|(?:the )?fix(?: \d)?(?:\W{0,4}$|\W{0,4}[:—]| is| was))|\bI(?:'ve| have)? fixed\b",
    re.I | re.M,
)
_SPECULATION = re.compile(
    r"^(?:if|consider|when you|once|unless|less likely|either)\b|\b(?:would|might|could"
    r"|worth|I'd)\b",
    re.I,
)
_ABOUT_THE_TALK = re.compile(
    r"\b(?:you|your|my|me|reviewer|feedback|earlier|above|below|option \w)\b"
    r"|^(?:all|both) (?:\w+ )?(?:\w+ )?(?:fixed|done|changes)",
    re.I,
)
_HEADING = re.compile(r"#{1,4} |\*\*[^*]{2,60}\*\*|[^-*\d\s][^.]{2,100}:$")
_FIX_SECTION = re.compile(r"(?:the |what (?:i )?)?(?:fix|solution|change)", re.I)
_OTHER_SECTION = re.compile(
    r"\b(?:verif|tested|testing|results?\b|proof|confirm|next steps?|notes?\b|caveats?|to test"
    r"|remaining|follow.up)",
    re.I,
)
_NAMED_TEST = re.compile(r"`(?:Test[A-Z]|test_)")
_PROOF = re.compile(
    r"(?:I(?:'ve)? )?(?:verifi|confirm|test)ed\b|(?:the |new )?tests?\b|\w+ results?:", re.I
)
_FIRST_PERSON = re.compile(r"\b(?:I|your)\b")
_MECHANISM = re.compile(r"`|\b(?:by|instead of|rather than|so that)\b")
_EXTRA = re.compile(r"\b(?:also|bonus|separately|unrelated|by the way)\b", re.I)
_DIAGNOSIS = re.compile(
    r"\b(?:root cause|culprit|(?:found|see|understand|spotted) (?:it\b|the (?:\w+ )?(?:bug|issue"
    r"|problem|cause))|(?:the|a real|two|three) (?:\w+ )?(?:bugs?|problems?)(?: here| is| was|:)"
    r"|the (?:real |actual )?(?:issue|cause) (?:is|was)|caused by|that's (?:why|the bug)"
    r"|(?:fail|happen|occur|break|crash)\w* because)|^\W*(?:the )?(?:diagnosis|cause)\b",
    re.I | re.M,
)
_NOW = re.compile(r"\w now \w+|\bnow \w+s\b|\bno longer\b", re.I)
_CREDIT = re.compile(r"^\w+ing\b.*\b(?:fixe|resolve|solve|clear|cure)(?:s|e?d)\b")
_CODE_NOW = re.compile(r"\bX\)? (?:\w+ )?(?:now|no longer)\b|\b(?:[Nn]ew|[Nn]ow \w+s) X\b")
_FIGURES = re.compile(r"(?<![\w.:])(?<!line )\d{2,}\b")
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
_VAGUE = re.compile(r"^(?:use|do|run|fixed?|switch to) (?:that|this|it|in)\b", re.I)
_RETRY = re.compile(
    r"(?:re-?run|retry|push|rebuild and|try (?:it|running|again)|run (?:it|that))\b", re.I
)
_ASIDE = re.compile(
    r"^(?:note\b|one (?:\w+ )?(?:thing|note|caveat)|pros?:|cons?:|for context"
    r"|the (?:good news|comment)"
    r"|the diagnosis is|worth a|net:|the result:|on your |quick orientation|you've hit"
    r"|i have (?:a|the) |that was it"
    r"|option \w|alternatively|if you\b|that should|this should|try (?:it|again)"
    r"|you can (?:now )?(?:re-?run|test|try))"
    r"|\b(?:should (?:now )?(?:work|be (?:resolved|fixed))|unaffected|unchanged|you asked"
    r"|you'll (?:now )?see)\b|^now when you",
    re.I,
)
_REASSURING = re.compile(
    r"(?:\bis|\bare|'s) (?:safe|fine|harmless|correct)\b|there's no|exactly what"
)
_CONJUNCTION = re.compile(
    r"^(?:But|And|So|However|The (?:root cause|problem|issue|bug) (?:is|was)(?= `)),? "
)
_INTENDED = re.compile(r"\bas expected|\binvert|\b(?:deliberately|on purpose)|\(good\)", re.I)
_ADMISSION = re.compile(
    r"\b(?:bugs?|root cause|culprit|regression|fixed|valid|correctly|(?:the|to|me) fix|(?:the"
    r"|real) (?:problem|issue|cause)"
    r"|that's why|found it|because|you're right|good catch|i see (?:it|the))\b",
    re.I,
)


class Account(msgspec.Struct, frozen=True):
    text: str
    said: Said
    score: float
    is_named: bool = False
    """The agent itself called it the cause."""
    also: Said | None = None
    """Another message that it quotes."""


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
    section: str
    """The heading that it stands under."""
    bare: str
    """Without its code."""


def admits_fault(words: Iterable[Said]) -> bool:
    """Whether the agent treats the matter as a fault, and not as a wish or a question."""
    return any(_ADMISSION.search(said.text) for said in words)


def was_intended(words: Iterable[Said]) -> bool:
    """Whether a failure was brought about on purpose, as when a test is written first."""
    return any(_INTENDED.search(said.text) for said in words)


def diagnoses(words: Iterable[Said]) -> bool:
    """Whether the agent says that it has found why something goes wrong."""
    return any(_DIAGNOSIS.search(said.text) for said in words)


def tells_repair(words: Iterable[Said]) -> bool:
    """Whether the agent calls its work a fix."""
    return any(_REPAIR.search(said.text) for said in words)


def is_brief(words: Iterable[Said]) -> bool:
    """In so short an answer, there is room for one matter only."""
    return sum(len(said.text) for said in words) <= _BRIEF_CHARS


def claims_change(words: Iterable[Said]) -> bool:
    return any(_CLAIM.search(said.text[:_TOLD_CHARS]) for said in words)


def account_in(said: Said, cause: Account | None) -> Account | None:
    """What a message says besides the cause, for when no sentence in it is worded like a fix."""
    found = _sentences([said], least_words=2)
    news = (
        n for n, s in enumerate(found) if not (cause and s.text[-60:].rstrip(":") in cause.text)
    )
    best = next(news, 0)
    return _told(found, _passage(found, best, cause, set()), best, 0) if found else None


def credit_in(said: Said) -> Account | None:
    """An opening such as "Pinning it to 2.1 resolves that", said once a run has passed."""
    found = _sentences([said])
    return _told(found, [0], 0, _LEAST_FIX) if found and _CREDIT.search(found[0].text) else None


def crux(cause: Account) -> str:
    """The sentence that tells the fault, where the first only sets the scene."""
    sentences = split_sentences(cause.text)
    faults = (s for s in sentences if _FAULT.search(s) or _EXPLAINS.search(s))
    found = finished(_CONJUNCTION.sub("", next(faults, sentences[0])))
    return sentences[0] if leans_back(found) else found


def states_fault(cause: Account) -> bool:
    """Whether it says what is wrong with the code, and not with the talk or the plan."""
    bare = without_code(crux(cause))
    is_talk = _REASSURING.search(cause.text) or _FIRST_PERSON.search(bare) or _ADVICE.match(bare)
    return bool(_FAULT.search(without_code(cause.text))) and not is_talk


def aside_in(words: Sequence[Said]) -> tuple[Account, Account] | None:
    """A remark of the shape "this is why. Let me do that", as the cause and the fix."""
    found = _sentences(words[-1:], least_words=3)
    plan = next((n for n in reversed(range(len(found))) if found[n].is_plan), None)
    reasons = [n for n in range(plan or 0) if len(found[n].text) >= _STUB_CHARS]
    if plan is None or not reasons:
        return None
    first = next((n for n in reasons if not leans_back(found[n].text)), None)
    if first is None or _VAGUE.match(found[plan].text):
        return None
    return _told(found, list(range(first, plan)), first, 0), _told(found, [plan], plan, 0)


def is_side_work(fix: Account) -> bool:
    """Whether all that it tells of is comments, documents and tests."""
    return all(_SIDE_WORK.search(without_code(s)) for s in split_sentences(fix.text))


def cause_in(before: Sequence[Said], after: Sequence[Said], about: set[str]) -> Account | None:
    """Why it went wrong. `after` was said once editing began; `about` is the problem's topic."""

    def score(sentence: _Sentence) -> float:
        bare, is_named = sentence.bare, _names_cause(sentence)
        if sentence.said in after and _NOW.search(bare) and not _WAS.search(bare):
            return 0
        if (_is_remedy(sentence) and not is_named) or _ADVICE.match(bare) or sentence.is_plan:
            return 0
        is_fault, is_reasoned = bool(_FAULT.search(bare)), bool(_EXPLAINS.search(bare))
        is_in_time = sentence.said not in after or bool(_WAS.search(bare))
        is_apt = bool(topic_of(sentence.text) & about) and not _REASSURING.search(bare)
        if not is_named and not (is_fault and is_reasoned and is_in_time and is_apt):
            return 0
        place = 0.5 * (sentence.number < 2)
        doubts = 2.0 * bool(_SPECULATION.search(bare)) + 0.5 * bool(_ABOUT_THE_TALK.search(bare))
        doubts += (not is_apt) + 0.5 * leans_back(bare) + 2.0 * bool(_EXTRA.search(bare))
        doubts += 1.5 * (sentence.text.endswith(":") and not is_fault) + bool(_DID.search(bare))
        merit = 2.5 * is_named + is_fault + is_reasoned + place
        # "I see the issue" is often followed by the setting, and only then by the fault.
        merit -= is_named and not (is_fault or is_reasoned) and len(found) > _FEW
        return merit - doubts * (len(found) > _FEW) + _substance(sentence.text, about)

    # Between its edits, an agent explains its own slips.
    found = _sentences([*before, *after[-1:]])
    scores = list(map(score, found))
    if (top := max(scores, default=0)) <= 0:
        return None
    best = scores.index(top)
    chosen = _with_context(found, best)
    for index in (best + 1, best + 2):
        if not _follows(found, index) or _is_remedy(following := found[index]):
            break
        is_close = following.line == found[best].line or len(found[best].text) < _ENOUGH_CHARS
        is_told = index > best + 1 and any(_FAULT.search(found[n].text) for n in chosen)
        if (
            is_told
            or not is_close
            or _ADVICE.search(following.text)
            or following.text.endswith(":")
        ):
            break
        chosen.append(index)
    told = _told(found, chosen, best, top)
    text = finished(_CONJUNCTION.sub("", told.text))
    return Account(text, told.said, top, _names_cause(found[best]))


def fix_in(
    before: Sequence[Said], after: Sequence[Said], about: set[str], cause: Account | None
) -> Account | None:
    """What was changed, or else advised: the few sentences of one message that say it best."""
    # An answer may list several changes. Ours has the words that both report and cause use.
    explained = topic_of(cause.text if cause else "")
    is_about_tests = "test" in (explained or about)
    core, about = about & explained, about | explained

    def score(sentence: _Sentence) -> float:
        bare, is_late = sentence.bare, sentence.said in after
        if _names_cause(sentence) or _RETRY.match(bare) or _REASSURING.search(bare):
            return 0
        if _is_past(bare) and not (
            sentence.is_plan or _tells_change(bare) or _THE_FIX.search(bare) or _ADVICE.match(bare)
        ):
            return 0
        if cause and sentence.text.rstrip(":")[1:80] in cause.text:
            return 0
        if _is_proof(sentence) and not is_about_tests:
            return 0
        shared = len(topic_of(sentence.text) & about)
        is_closing = is_late and sentence.said is after[-1]
        kind = max(
            0.6 * (is_closing and sentence.number < 2 and shared >= 2),
            2.5 * bool(sentence.label == "fix" or _THE_FIX.search(bare)),
            2.0 * bool(is_late and not sentence.is_plan and _DID.search(bare)),
            1.7 * bool(is_late and not sentence.is_plan and _NOW.search(bare)),
            1.5 * bool(is_closing and _FIX_SECTION.match(sentence.section)),
            2.0 * bool(not is_late and sentence.said is before[-1] and _DID.search(bare)),
            1.0 * bool(sentence.is_plan or _ADVICE.search(bare)),
        )
        # Options that were weighed before the edit are not what was done.
        place = 1.0 * is_late + is_closing * (1.0 - 0.12 * min(sentence.number, 10))
        extras = 0.5 * bool(_CONTRAST.search(bare)) - 1.5 * bool(_SIDE_WORK.search(bare))
        # What is announced just before the first edit is that edit.
        is_mere_plan = sentence.is_plan and not (before and sentence.said is before[-1])
        doubts = is_mere_plan + 1.5 * (not shared) + bool(_VAGUE.search(bare))
        doubts += bool(_ABOUT_THE_TALK.search(bare)) + 1.5 * bool(_SPECULATION.search(bare))
        doubts += 2.0 * bool(_OTHER_SECTION.search(sentence.section)) + bool(_EXTRA.search(bare))
        doubts += (not _MECHANISM.search(sentence.text)) + (len(_FIGURES.findall(bare)) >= 2)
        doubts += 2.0 * bool(_PROOF.match(sentence.text))
        doubts *= len(found) > _FEW
        is_announced = bool(after) and not is_late and sentence.said is before[-1]
        place += 1.5 * (is_announced and kind >= 2.5)
        extras += 0.7 * min(len(topic_of(sentence.text) & core), 3)
        return kind and kind + place + extras - doubts + _substance(sentence.text, about, 8)

    found = _sentences([*before, *after])
    scores = list(map(score, found))
    if (top := max(scores, default=0)) < _LEAST_FIX:
        return None
    best = scores.index(top)
    chosen = _passage(found, best, cause, about)
    nearness = len(topic_of(found[best].text) & about)
    others = (n for n, s in enumerate(found) if s.said is found[best].said and n not in chosen)
    apt = (
        n
        for n in others
        if scores[n] >= 0.7 * top
        and len(topic_of(found[n].text) & about) >= max(2, 0.7 * nearness)
        and not (found[n].text.endswith(":") or leans_back(found[n].text))
    )
    chosen += sorted(apt, key=lambda n: -scores[n])[:2]
    if not after or any(_is_deed(found[n]) for n in chosen):
        return _told(found, chosen, best, top)
    # So far it tells an effect only, and a reader needs to know what was done.
    deeds = (n for n, s in enumerate(found) if scores[n] >= _LEAST_DEED and _is_deed(s))
    deed = max(deeds, key=scores.__getitem__, default=None)
    if deed is None:
        return _told(found, chosen, best, top)
    return msgspec.structs.replace(
        _told(found, [best, deed, *chosen], best, top), also=found[deed].said
    )


def _is_proof(sentence: _Sentence) -> bool:
    """Whether it tells how the fix was checked."""
    return bool(_NAMED_TEST.search(sentence.text) or _PROOF.match(sentence.text))


def _is_announced(sentence: _Sentence) -> bool:
    return sentence.is_plan or sentence.label == "fix" or bool(_THE_FIX.search(sentence.bare))


def _is_deed(sentence: _Sentence) -> bool:
    """Whether it says what was done, or how a named piece of code now behaves."""
    bare = sentence.bare
    return _is_announced(sentence) or bool(_DID.search(bare) or _CODE_NOW.search(bare))


def _passage(
    found: list[_Sentence], best: int, cause: Account | None, about: set[str]
) -> list[int]:
    """A sentence, and enough of those right after it to stand alone."""
    chosen, index = _with_context(found, best), best + 1
    while _follows(found, index) and found[index].line - found[index - 1].line <= 2:
        following, is_lead_in = found[index], found[index - 1].text.endswith(":")
        if not is_lead_in and sum(len(found[n].text) for n in chosen) >= _PASSAGE_CHARS:
            break
        is_known = following.label == "cause" or (cause and following.text[1:80] in cause.text)
        is_loose_end = following.text.endswith(":") or _RETRY.match(following.text)
        # The next item of a list may be other work that was done at the same time.
        is_apart = following.line != found[index - 1].line and not is_lead_in
        is_apart = is_apart and (
            following.section != found[best].section or len(topic_of(following.text) & about) < 2
        )
        is_apart = is_apart and len(found[best].text) >= _STUB_CHARS
        if is_known or is_loose_end or is_apart or following.is_plan or _is_proof(following):
            break
        chosen.append(index)
        index += 1
    return chosen


def _names_cause(sentence: _Sentence) -> bool:
    return sentence.label == "cause" or bool(_NAMES_CAUSE.search(sentence.bare))


def _is_remedy(sentence: _Sentence) -> bool:
    return _is_announced(sentence) or _tells_change(sentence.bare)


def _is_past(bare: str) -> bool:
    return bool(_WAS.search(bare) or (_FAULT.search(bare) and _EXPLAINS.search(bare)))


def _tells_change(bare: str) -> bool:
    return bool(_DID.search(bare) or _NOW.search(bare))


def _substance(text: str, about: set[str], most_words: int = 5) -> float:
    shared = min(len(topic_of(text) & about), most_words)
    return 0.4 * shared + 0.5 * ("`" in text) - (len(text) < 50) - (len(text) > _SENTENCE_CHARS)


def _follows(found: list[_Sentence], index: int) -> bool:
    return index < len(found) and found[index].number > 0


def _with_context(found: list[_Sentence], index: int) -> list[int]:
    needs_context = _follows(found, index) and leans_back(found[index].text)
    is_telling = needs_context and len(found[index - 1].text) > 50
    is_telling = is_telling and found[index - 1].section == found[index].section
    return [index, index - 1] if is_telling else [index]


def _told(found: list[_Sentence], chosen: list[int], best: int, score: float) -> Account:
    """As many of the chosen sentences as fit, in the order in which they were said."""
    kept, room = [], _TOLD_CHARS
    for index in dict.fromkeys(chosen):
        if index == best or len(found[index].text) < room:
            kept.append(index)
            room -= len(found[index].text)
    text = " ".join(finished(found[index].text) for index in sorted(kept))
    return Account(cut(text, _TOLD_CHARS + len(kept) * 2), found[best].said, score)


def _sentences(steps: Iterable[Said], least_words: int = 5) -> list[_Sentence]:
    return [sentence for said in steps for sentence in _sentences_of(said, least_words)]


# The search for a cause and that for a fix read the same few texts.
@functools.lru_cache(maxsize=16)
def _sentences_of(said: Said, least_words: int) -> list[_Sentence]:
    found: list[_Sentence] = []
    label = section = ""
    for number, line in unfenced(said.text):
        if _HEADING.match(line):
            section = plain(line)[:60]
        for sentence in split_sentences(plain(line)):
            text = _FILLER.sub("", sentence)
            for name, pattern in (("cause", _CAUSE_LABEL), ("fix", _FIX_LABEL)):
                if heading := pattern.match(text):
                    label, text = name, text[heading.end() :]
            if plan := _PLAN.match(text):
                text = text[plan.end() :]
            is_fragment = len(text.split()) < (3 if label or _DID.match(text) else least_words)
            if is_fragment or line.startswith("#") or _DANGLING.search(text):
                continue
            is_cause = label == "cause" or _NAMES_CAUSE.search(text)
            is_status = not (is_cause or _DID.match(text)) and _STATUS.search(text)
            if not (_NARRATION.search(text) or is_status or _ASIDE.search(text)):
                place, bare = len(found), without_code(text)
                found.append(_Sentence(text, said, label, number, place, bool(plan), section, bare))
            label = ""
    return found
