"""Whether a commit is a fix, by what its subject announces."""

import re

_TYPE = re.compile(r"\W*(?:feat(?:ure)?|docs?|style|tests?|chore|refactor)(?:\([^)]*\))?!?:", re.I)
_COSMETIC = re.compile(r"\b(?:typos?|spelling|whitespace|lint(?:ing)?)\b", re.I)
# Whole words, and no part of a name such as `--fix`, `fix_up` or `bug.py`.
_WORD = re.compile(r"(?<![\w`-])(?:[a-z]+(?:['’]t)?)(?![\w`]|-[a-z]|\.[a-z])")
_COMPOUND = re.compile(r"\b(bug|hot|quick|work)[- ](fix|around)")
_VERBS = re.compile(
    r"(?:bug|hot|quick)?fix(?:e[sd]|ing)?|revert(?:s|ed)?|repair(?:s|ed)?|workaround"
)
_FAULTS = {"bug", "bugs", "regression", "regressions"}
_SYMPTOM = re.compile(r"(?:crash|leak|race|deadlock|hang|panic|overflow|segfault)(?:e?s)?")
_CURES = re.compile(r"(?:(?:re)?solve|correct|address|squash|avoid|prevent|stop)(?:e?[sd])?")
# After one of these, a word such as "fixed" or "bug" only describes the thing that is made.
_MAKES = re.compile(r"(?:add|use|implement|introduce|support|create|document|allow)(?:e?[sd])?")
_CLAUSE_END = re.compile(r"[:;,&+\])]|\. | - |\b(?:and|to|that|which)\b")
_PRECAUTION = re.compile(
    r"\b(?:avoid|prevent|resolve[sd]?|correct|stop|handle|guard|don't|do not|no longer)\b", re.I
)


def is_fix(subject: str, *, tells_of_a_fault: bool = False) -> bool:
    """`tells_of_a_fault`: its body does, so that a mere precaution is a fix too."""
    if tells_of_a_fault:
        if _PRECAUTION.search(subject):
            return True
    elif _TYPE.match(subject):
        return False
    clauses = _CLAUSE_END.split(_COMPOUND.sub(r"\1\2", subject.lower()))
    # A label such as "fix:" is about the clause that follows it.
    if len(clauses) > 1 and len(clauses[0].split()) == 1 and _COSMETIC.search(clauses[1]):
        clauses = clauses[2:]
    return any(_announces_a_fix(_WORD.findall(c)) for c in clauses if not _COSMETIC.search(c))


def _announces_a_fix(words: list[str]) -> bool:
    if not words:
        return False
    if _MAKES.fullmatch(words[0]):
        # "Add a workaround for X", but not "Add a fix command".
        return any(
            _VERBS.fullmatch(word) and following in ("for", "")
            for word, following in zip(words, [*words[1:], ""], strict=True)
        )
    if _VERBS.fullmatch(words[0]) or _VERBS.fullmatch(words[-1]):
        return True
    # Within a clause, "fixed" is an adjective.
    if any(_VERBS.fullmatch(word) and word != "fixed" for word in words):
        return True
    is_label = words[0] in _FAULTS and words[1:2] in ([], ["in"], ["with"], ["when"])
    names_a_fault = any(word in _FAULTS or _SYMPTOM.fullmatch(word) for word in words)
    return is_label or words[-1] == "bug" or (names_a_fault and bool(_CURES.fullmatch(words[0])))
