"""Reads what a person sent: a problem, a verdict on the last fix, or neither."""

import re
from typing import Literal

import msgspec

from loregraph.projections.text.error_signatures import (
    MARKED,
    ranked_errors,
    rated_errors,
    signature,
)
from loregraph.projections.text.fences import unfenced, without_code
from loregraph.projections.text.sentences import plain, split_sentences

Verdict = Literal["works", "fails", "abandoned"]

_OWN_LINES = 12
_READ_CHARS = 20_000
_BRIEF_WORDS = 250
_FEW_SENTENCES = 5

_PROMPT = re.compile(r"^(?:\[?[^\]\n]{0,120}[~/][^\]\n]{0,120}\]|\S{0,80} ?[$%❯➜]|PS \S+>) +(\S.*)")
_EVERYDAY = re.compile(
    r"\b(?:i|we|you|it|the|this|that|is|are|was|a|my|our|but|why|still|please|fix|not|no|ok|when"
    r"|fixed|solved|again|looks|seems|nothing|yep|all|\w+n['’]?t|broken|crashes|fails|hangs"
    r"|persists"
    r"|works?|worked|thanks|great|perfect|yes|yup|nope|nice|good|same|do|now|and|can)\b",
    re.I,
)
_MACHINE = re.compile(
    r"\s{4}|\t|/\w+/\S+ -|(?i:error|warning|fatal):|[│├└┌|{}+@<]|\W*\d[\d:/.-]{4}"
    r"|\S+[=:]\d|\w+=|\S*[^\x00-\u2026]"
)
_WRAPPED = re.compile(r"(?<=[^\n]{60}[\w,]) *\n {0,3}(?=[a-z]+[ ,][a-z ])")
_AFTERTHOUGHT = re.compile(r" (?:What|Why|How|Can|Any)\b[^.\n]{0,200}\?$")
_DOCUMENT = re.compile(r"^#{1,3} \w", re.M)
_NOT = r"(?:n['’]?t| not| never| no longer)"
_BROKEN = re.compile(
    rf"{_NOT} (?:(?:\w+ly|even|ever|seems? to|be|gets?|yet|always|gonna|it|\w+`?(?= show)) ){{0,2}}"
    r"(?:work|show|appear|load|render|display|start|open|updat|sav|found"
    r"|respond|fir|trigger|compil|pick|detect|recogni|connect|run\b|running|being \w+ed|getting)"
    r"|\b(?:fail(?:s|ed|ing|ures?)|crash\w*|broken?|breaks|hangs?|hanging|hung|freez\w+|frozen"
    r"|panics?|segfault\w*|regressed|(?:a|this|the|another) bug|flicker\w*|leak(?:s|ing)|flaky"
    r"|time[sd] out|nothing happens|does nothing|has no effect|(?:very|too|so|really|super"
    r"|as) slow|race condition"
    r"|deadlock\w*|(?:is|gets?|got) stuck (?:at|in|on (?!this|that))|but not (?:for|when|in|on)"
    r"|(?:get|got|getting|see|seeing|gives?|throws?|have|fix) (?:\w+ ){0,3}(?:errors?|warnings?"
    r"|exceptions?|[45]\d\d\b))",
    re.I,
)
_AMISS = re.compile(
    rf"{_NOT} (?:see|get|seem|right|correct|match|look|find|good)\b|\bwhy\b|\bhow come"
    r"|\b(?:wrong|incorrect\w*|missing|ignor(?:ed|es)|duplicate[ds]?|twice|blank|empty|disappear\w*"
    r"|cut off|truncated|garbled|overlap\w*|weird|odd(?:ity)?|unexpected\w*|even though"
    r"|slow(?! down)|issue"
    r"|needs? a fix|out of (?:date|order|sync)|instead of|should(?:n['’]?t)? (?:be|have|say|show)"
    r"|(?:does|did|is|are|was|wo)(?:n['’]?t| not)|there(?: is|['’]s| are) no|stuck|dies|stopped"
    r"|problem\w*|bug|errors?|cannot|unable|confusing|backwards|hard to \w+|unreadable|misaligned"
    r"|silently (?:fail|drop|ignor|miss|skip|los)\w*|as if|i (?:\w+ )?(?:get|got|see"
    r"|noticed?|can['’]?t)|looks like this)\b",
    re.I,
)
_HYPOTHETICAL = re.compile(
    r"\b(?:if|should|make sure|ensure|in case|what happens|so that|without|let['’]?s)\b[^,.]*$",
    re.I,
)
_REQUEST = re.compile(
    r"(?:let['’]?s|can (?:we|you|i)|could (?:we|you)|please (?!fix)|we (?:want|need to|can)|i want"
    r"|add|update|address|implement|review|audit|write|create|explain|check|read|remove|make|rename"
    r"|consider|evaluate|tell me|what|how (?!come)|why (?:not|do we|did you|don['’]?t)"
    r"|shouldn['’]?t"
    r"|can['’]?t we|any|(?:take a )?look at|here['’]?s|see|compare|if you|we should(?:n['’]?t)?)\b",
    re.I,
)
_MUSING = re.compile(r"\?\W*$|\b(?:seems|we|ideally|want|think)\b", re.I)
_PERSONAL = re.compile(
    r"\b(?:i|we|you|your|me|maybe|seems?|notice|here|this|that|these|just|please|still|why"
    r"|presumably|right now)\b"
    r"|[?!]|\.\.\.|^\d",
    re.I,
)
_CHATTER = re.compile(
    r"^(?:(?:ok(?:ay)?|k|m+k|hm+|u+h+|u+m+|so|well|but|and|also|oh|nope|yes|yup|yeah|actually|btw"
    r"|fwiw|hey|great|good|thanks|wait|no(?=[,.!]))\b[\s,.!…-]*)+",
    re.I,
)
_FAILS = re.compile(
    r"\bstill (?:\w+ )?(?:get|see|fail|not|no\b|brok|happen|show|the same|there|ha(?:ve|s"
    r"|ng)|crash|wrong"
    r"|slow|err|does ?n|is ?n|can['’]?t|won['’]?t|miss|say)|\bstill\?"
    r"|^\W*(?:\w+\W+){0,4}same (?:error"
    r"|issue|problem|thing|result)"
    rf"|(?:that|it|this|fix|^)\W*(?:did|does|is)?{_NOT} (?:\w+ )?(?:work|help|fix|change anything)"
    r"|\bdid nothing|\bno (?:change|luck|difference|dice|better|joy)\b|\b(?:it|is"
    r"|even) worse|^(?:\w+\W+)?nope\b"
    r"|\bnot (?:fixed|promising|quite|any better)|\bpartially work|\b(?:fail|crash|brok)\w* again"
    r"|\bpersists\b|\b(?:is|it['’]s|came) back\b|\bnothing(?:['’]s| has)? changed|\bno effect"
    r"|^no\W+(?:you|it|that) (?:\w+ )?(?:did|does|has|have|is)n['’]?t"
    r"|^(?:it['’]?s? )?still\b(?! need)"
    r"|\bstill (?:\w+ )?(?:throw|tim(?:es|ing) out|red\b|return|giv|empty|blank|di[ec]s|[45]\d\d)",
    re.I,
)
_PLAIN_NO = re.compile(rf"\b(?:nope|same|no luck)\b|{_NOT} (?:\w+ )?(?:work|help|fix)", re.I)
_PLEA = re.compile(
    r"[,.;]? +(?:-+ )?(?:please|can you|could you) (?:fix|help|look)\b.{0,80}$", re.I
)
_PERSISTS = re.compile(r"\b(?:still|same|again|persists|help|fix\w*|luck)\b", re.I)
_ABANDONED = re.compile(
    r"\bnot worth|\bnever ?mind|\bgive up|\bforget (?:it|that|about)|\b(?:revert|undo)(?:ing|ed)? "
    r"(?:all |of )*(?:that|it|this|those|these|your|the (?:last )?change)|\broll (?:it "
    r"|that )?back",
    re.I,
)
_WORKS = re.compile(
    r"\b(?:that|it|this|fix|all|everything)(?:['’]s| is)? (?:\w+ )?(?:work(?:s|ed|ing)"
    r"|fixed|did (?:it|the trick)"
    r"|solved|behav\w+ (?:properly|correctly))|\bwork(?:s|ed|ing) (?:now|great|fine|well"
    r"|perfectly|as expected)"
    r"|\bnow (?:\w+ )?(?:works|working|passes)|\b(?:is|are) (?:gone|fixed|resolved"
    r"|green)\b|\b(?:much|is|that['’]s) better\b(?! to| than| if)"
    r"|^\W*(?:\w+\W+){0,2}(?:looks?|seems?) (?:good|great|fine|ok|right|correct)\b"
    r"|\b(?:pass(?:es|ing)?|green|good|fine|loads|builds|runs|starts) now\b|\ball (?:good|green)\b"
    r"|\b(?:tests?|build|ci) pass(?:es|ed)?\b|\bno more (?:errors?|crash|warning)|\bwent away"
    r"|\b(?:problem|issue) solved|\bthat was it\b"
    r"|^\W*(?:\w+\W+)?(?:works|worked|fixed|confirmed|success|perfect|solved|better)\b",
    re.I,
)
_UNSURE = re.compile(rf"{_NOT}\b|\b(?:if|whether|how|sure|hope|until|once|only|should)\b", re.I)
_GO_AHEAD = re.compile(
    r"^\W*(?:\w+\W+){0,2}(?:yes|yup|yep|yeah|sure|proceed|continue|go ahead|do (?:it|that"
    r"|both|option)"
    r"|(?:fix|implement|apply|make|try) (?:it|that|this|them|both|the)|option \w|please do|i did)\b"
    r"|^\W*\w\W*$",
    re.I,
)
_CHORES = re.compile(
    r"\b(?:address|fix|do) #?\d|^\W*\d{1,3}[.): -]+\w[^\n]*\n+\d{1,3}[.): -]", re.I | re.M
)
_CI = re.compile(
    r"/home/runner|##\[error|Process completed with exit|^Run \S+/\S+@|\bCI\b"
    r"|\bworkflow (?:run|fail)"
    r"|(?i:github actions?|gh actions?|\bpipeline fail)",
    re.M,
)


class UserMessage(msgspec.Struct, frozen=True):
    words: tuple[str, ...]
    """The person's own sentences, without what they pasted."""
    errors: tuple[str, ...]
    signatures: frozenset[str]
    complaint: int | None
    """Which sentence says what is wrong."""
    strength: int
    """3 if it shows an error, 2 if it says that something is broken, 1 if something may be."""
    verdict: Verdict | None
    verdict_words: str
    goes_ahead: bool
    commands: tuple[str, ...]
    is_about_ci: bool
    is_agenda: bool
    """A plan, a template or a list of chores."""

    @property
    def opens_with_request(self) -> bool:
        return any(map(is_request, self.words[:1]))


def read_message(text: str) -> UserMessage:
    head = text[:_READ_CHARS]
    # A plan, a skill or a command's template speaks of errors without having met one.
    is_document = len(_DOCUMENT.findall("\n".join(line for _, line in unfenced(head)))) >= 2
    is_document = is_document and not _opens_with_complaint(head)
    words = [] if is_document else _own_sentences(head)
    errors = [] if is_document else _errors(text)
    quoted = [plain(error) for error in errors]
    words = [s for s in words if not any(s.rstrip(".") in error for error in quoted)]
    # A list of chores names faults, but no one problem.
    is_agenda = is_document or (not errors and bool(_CHORES.search(head[:200])))
    words = [] if is_agenda else words
    is_brief = sum(len(sentence.split()) for sentence in words) <= _BRIEF_WORDS
    strengths = [_strength(sentence) for sentence in words] if is_brief or errors else []
    strongest = max(strengths, default=0)
    # In a long request, one word of trouble is mostly an aside.
    is_aside = len(words) > _FEW_SENTENCES and sum(map(bool, strengths)) < 2
    verdicts = [(found, s) for s in words[:3] if (found := _verdict(s))]
    # Of "Nope. It still crashes.", the second says more.
    verdicts = [v for v in verdicts if v[0] == verdicts[0][0] and " " in v[1]] or verdicts
    return UserMessage(
        tuple(words),
        tuple(errors),
        frozenset(map(signature, errors)),
        strengths.index(strongest) if strongest else None,
        3 if errors else max(strongest - is_aside, 0),
        verdict=verdicts[0][0] if verdicts else None,
        verdict_words=verdicts[0][1] if verdicts else "",
        goes_ahead=bool(_GO_AHEAD.search(head[:80])),
        commands=tuple(m[1] for line in head.split("\n") if (m := _PROMPT.match(line[:400]))),
        is_about_ci=bool(_CI.search(head)),
        is_agenda=is_agenda,
    )


def _opens_with_complaint(text: str) -> bool:
    line = text.lstrip().partition("\n")[0][:300]
    return not line.startswith("#") and bool(_strength(line))


def _own_sentences(text: str) -> list[str]:
    lines = [line for _, line in unfenced(_WRAPPED.sub(" ", text))]
    own = [
        line
        for number, line in enumerate(lines)
        if (number < _OWN_LINES or number >= len(lines) - 2)
        and _EVERYDAY.search(line)
        and not (_MACHINE.match(line) or _PROMPT.match(line))
    ]
    return [sentence for line in own for sentence in split_sentences(plain(line))]


def without_chatter(sentence: str) -> str:
    return _CHATTER.sub("", sentence)


def is_musing(sentence: str) -> bool:
    """A question or an opinion on the design, which need not mean that anything is broken."""
    return bool(_MUSING.search(sentence))


def is_question(sentence: str) -> bool:
    return sentence.rstrip().endswith("?")


def persists(message: UserMessage) -> bool:
    """Whether it says that a problem is still there, and so that there was one before."""
    return message.verdict == "fails" and bool(_PERSISTS.search(message.verdict_words))


def is_plain_no(sentence: str) -> bool:
    """Whether it speaks of the last fix itself, as "that didn't help" does."""
    return bool(_PLAIN_NO.search(sentence))


def is_chatty(sentence: str) -> bool:
    """Whether it speaks of the talk or the speaker, and so makes a poor title."""
    return bool(_PERSONAL.search(without_code(sentence)))


def is_request(sentence: str) -> bool:
    return bool(_REQUEST.match(without_chatter(sentence)))


def _errors(text: str) -> list[str]:
    rated = [(rating, line) for rating, line in ranked_errors(text) if not line.endswith("│")]
    is_log = any(rating != 2 for rating, _ in rated) or "```" in text
    is_log = is_log or any(_PROMPT.match(line[:400]) for line in text[:_READ_CHARS].split("\n"))
    return [
        _PLEA.sub("", _AFTERTHOUGHT.sub("", _without_preamble(line)))
        for rating, line in rated
        if rating >= MARKED
        or (rating == 2 and f"`{line}`" in text)
        or (rating == 2 and is_log and not _is_own_words(line))
    ][:4]


def _without_preamble(line: str) -> str:
    """Of "I get this: <error>", the error."""
    said, _, error = line.partition(": ")
    is_preamble = len(_EVERYDAY.findall(said)) >= 2 and not rated_errors(said)
    return error if is_preamble and rated_errors(error) else line


def _is_own_words(line: str) -> bool:
    return bool(re.search(r"\b(?:I|[Ww]e|my|our|[Ll]et's|why)\b|\?$", line))


def _strength(sentence: str) -> int:
    if is_request(sentence):
        return 0
    bare = without_code(sentence)
    for strength, pattern in ((2, _BROKEN), (1, _AMISS)):
        if (found := pattern.search(bare)) and not _HYPOTHETICAL.search(bare[: found.start()]):
            return strength
    return 0


def _verdict(sentence: str) -> Verdict | None:
    bare = without_code(sentence)
    if _ABANDONED.search(bare):
        return "abandoned"
    if _FAILS.search(bare):
        return "fails"
    found = _WORKS.search(bare)
    is_sure = found and not _UNSURE.search(bare[: found.end()]) and not bare.endswith("?")
    return "works" if is_sure and " but not " not in bare else None
