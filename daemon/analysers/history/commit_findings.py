"""Judges one commit, by its own message and changes alone, and words what it shows."""

import re

from loregraph.daemon.analysers.history.changed_files import (
    ChangedFiles,
    changed_files,
    folder_name,
)
from loregraph.daemon.analysers.history.commit_messages import (
    CommitMessage,
    is_chore,
    read_commit_message,
)
from loregraph.daemon.analysers.history.naming import NAME_CHARS, SENTENCE_CHARS, day_of, name_of
from loregraph.events.types.findings import Finding
from loregraph.events.types.observed import CommitSeen
from loregraph.events.types.values import Evidence
from loregraph.projections.text.shortening import cut

ID_PREFIX = "git_history:"
EXPLAINED = "explained"
"""The tag of a finding whose author gave a reason."""
_WIDE = 4
_FEWEST_ARGUING_WORDS = 12
_FEW_FILES = 3
_VAGUE = re.compile(
    r"\b(?:some|stuff|things?|more|various|misc|minor|a (?:bit|few|little)|around|it|that|this|them"
    r"|i|my|again|better|old|initial|first|start\w*|part \d|step \d|tests?|docs?|documentation"
    r"|file|similar|newer|code$|variable$"
    r"|examples?|imports?|clean\w*|deprecated (?:\w+ )?(?:code|features?|APIs?|modules?))\b",
    re.I,
)
_WHOLESALE = re.compile(r"(?:switch|migrat|port|mov)\w* (?:away )?(?:from|to) ", re.I)
_DESIGN = re.compile(r"split|extract|merge|re-?(?:wr|struct|organi|design)|unif|decoupl", re.I)
_BARE_REFACTORING = re.compile(r"refactor\w*(?: \S+){1,3}", re.I)
_REMOVAL = re.compile(r"remov|drop", re.I)
_REVERTED = re.compile(r'revert(?:ed)?:? "(.+)"', re.I)


def commit_finding(commit: CommitSeen) -> Finding | None:
    """Its `about` are all the paths that it could be about, as they were, the central first."""
    told, changed = read_commit_message(commit.message), changed_files(commit.changes)
    name = _name(told)
    kind = _kind(told, changed) if _is_telling(name, told) else None
    if kind is None and not is_chore(told.subject) and (package := changed.moved_package()):
        old, new = map(folder_name, package)
        # Unexplained, only a move of a whole top-level folder tells of the design.
        if told.sentences or "/" not in package[0]:
            name, kind = f"Move modules from {old} to {new}", "Evolution"
    if kind is None or len(name) > NAME_CHARS or not (done := changed.described(commit.message)):
        return None
    author = commit.author.partition(" <")[0]
    subject = cut(told.subject, SENTENCE_CHARS)
    observations = (
        *([f"{name}: {' '.join(told.sentences)}"] if told.sentences else []),
        f"On {day_of(commit.authored_ms)}, {author} committed “{subject}” ({commit.sha[:8]}), "
        f"which {done}.",
    )
    is_wide, is_structural = len(changed.source) >= _WIDE, changed.reshaped > 0
    signs = (told.has_reason, bool(told.sentences), is_structural or bool(changed.manifests))
    is_turn = told.move in ("swap", "support") or kind == "ArchitecturalChange"
    return Finding(
        id=ID_PREFIX + commit.sha,
        name=name,
        type=kind,
        observations=observations,
        evidence=(Evidence(commit=commit.sha),),
        confidence=round(0.65 + 0.1 * sum(signs), 2),
        significance=4 + told.has_reason + is_wide + signs[2] + is_turn + (changed.reshaped > 8),
        time_ms=commit.committed_ms,
        about=tuple(changed.central(commit.message)),
        tags=(EXPLAINED,) if told.has_reason else (),
    )


def _name(told: CommitMessage) -> str:
    if reverted := _REVERTED.match(told.subject):
        return name_of(f"Revert “{name_of(read_commit_message(reverted[1]).subject)}”")
    name = name_of(told.subject)
    with_area = f"{name} ({told.area})"
    is_news = name and told.area.lower() not in name.lower()
    return with_area if is_news and len(with_area) <= NAME_CHARS else name


def _is_telling(name: str, told: CommitMessage) -> bool:
    if _BARE_REFACTORING.fullmatch(name) and not told.sentences:
        return False
    if is_chore(name) or (told.move != "support" and _VAGUE.search(name)):
        return False
    fewest_words = 2 if told.has_reason and told.move != "adopt" else 3
    return name.count(" ") + 1 >= fewest_words and not name.endswith("“”")


def _kind(told: CommitMessage, changed: ChangedFiles) -> str | None:
    """The entity's type, if the commit is weighty enough for what it announces."""
    files, reshaped = len(changed.source), changed.reshaped
    in_product = bool(files or changed.manifests)
    is_explained = told.has_reason and in_product
    is_described = bool(told.sentences)
    # A reason that fits in the subject is mostly that of a small tidying.
    is_argued = is_explained and (is_described or files > 1 or bool(changed.manifests))
    is_argued_at_length = is_argued and " ".join(told.sentences).count(" ") >= _FEWEST_ARGUING_WORDS
    match told.move:
        case "support" if in_product:
            return "Evolution"
        # Packaging alone is a chore, unless one dependency is argued for against another.
        case _ if not files and not (told.move == "swap" and told.has_reason):
            return None
        case "retire" if _REMOVAL.match(told.subject) and (
            files + len(changed.manifests) + reshaped < 2
        ):
            return None
        case "alter" if is_argued_at_length and not any(map(is_chore, told.sentences[:1])):
            return "Decision"
        case "swap" if (
            (told.has_reason and (in_product or changed.others))
            or files >= _FEW_FILES
            or (in_product and (is_described or _WHOLESALE.match(told.subject)))
            or (files and (changed.manifests or reshaped))
        ):
            return "Decision"
        case "reshape" if files >= _FEW_FILES and (
            (reshaped and (is_described or _DESIGN.match(told.subject)))
            or (is_described and _DESIGN.match(told.subject))
        ):
            return "ArchitecturalChange"
        case "reshape" if files >= _WIDE and _DESIGN.match(told.subject):
            return "ArchitecturalChange"
        case "reshape" if (reshaped and is_described) or (is_argued and files > 1):
            return "Evolution"
        case "retire" if changed.with_status("D") and is_described:
            return "Evolution"
        case "retire" | "adopt" | "revert" if is_argued:
            return "Decision"
        case "introduce" if changed.new_package() or (
            changed.with_status("A") and (is_explained or (is_described and files >= _WIDE))
        ):
            return "ArchitecturalChange"
    return None
