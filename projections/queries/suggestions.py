"""Commands that have a good answer in this very repository, for `init` to suggest."""

import heapq
import re
import shlex
from collections import Counter
from collections.abc import Iterable

from loregraph.events.support.spelling import words_in
from loregraph.projections.learned.subjects import is_fix
from loregraph.projections.search.terms import parse_query
from loregraph.projections.text.words import word_list
from loregraph.projections.view import View

_RECENT_COMMITS = 500
_BUSY_HALF_LIFE_DAYS = 180
_CHORES = word_list("typo typos bump doc docs lint merge release test tests version")
_NAME = re.compile(r"\b(?:[a-z]+(?:_[a-z]+)+|[A-Za-z][a-z]+(?:[A-Z][a-z]+)+)\b")
_WORD = re.compile(r"[A-Za-z][\w.-]{3,30}")


def questions(view: View) -> list[str]:
    recent = heapq.nlargest(
        _RECENT_COMMITS,
        (c for c in view.state.history.commits.values() if c.counts and len(c.parents) < 2),
        key=lambda commit: commit.time_ms,
    )
    subjects = [c.subject for c in recent if _CHORES.isdisjoint(words_in(c.subject.lower()))]
    names = Counter(name for subject in subjects for name in _NAME.findall(subject))
    chats = sorted(
        (t for t in view.state.sessions.transcripts.values() if t.present and t.turns),
        key=lambda transcript: -(transcript.started_ms or 0),
    )
    used: set[str] = set()
    busy = view.file_history.activity(_BUSY_HALF_LIFE_DAYS)
    sources = [p for p, c in view.code.files.items() if c.symbols and view.code.role(p) == "source"]
    busiest = sorted(
        sources, key=lambda path: (-busy.get(path, 0) * view.code.files[path].complexity, path)
    )[:1]
    asked = [
        *(["loregraph onboard  # where do I start reading?"] if len(sources) > 1 else []),
        *(f"loregraph impact {shlex.quote(p)}  # what would a change here break?" for p in busiest),
        *_search((name for name, _ in names.most_common(3)), used, "how did it come to be?"),
        *_search(filter(is_fix, subjects), used, "have we fixed this before?"),
        *_search((chat.name for chat in chats), used, "what did we say of it?"),
        *_search(subjects, used, "where did this come up?"),
        "loregraph diff '1 month ago'  # what is new since then?",
        "loregraph status  # what does it hold now?",
        "loregraph verify  # is the record intact?",
    ]
    return asked[:3]


def _search(texts: Iterable[str], used: set[str], question: str) -> list[str]:
    """A search for the longest words of the first text that no earlier question drew on."""
    for text in texts:
        terms = [term for term in parse_query(text) if not term.is_asking_word]
        words = [term.text for term in terms if _WORD.fullmatch(term.text)]
        longest = sorted(words, key=len)[-2:]
        if longest and used.isdisjoint(map(str.lower, longest)):
            used.update(map(str.lower, longest))
            query = " ".join(word for word in words if word in longest)
            return [f"loregraph search {shlex.quote(query)}  # {question}"]
    return []
