"""How often `unread` is what keeps an ordinary change from being called low in risk.

Usage: unread_share.py REPOSITORY [COMMITS]

It asks for the impact, at HEAD, of the symbols that each recent commit changed.
"""

import subprocess
import sys

import msgspec

from loregraph.clients import Client, LoregraphError
from loregraph.daemon.analysers.code import reader
from loregraph.daemon.analysers.code.languages import language_of
from loregraph.projections.code.content import Content, changed_symbols

_MOST_FILES = 10


def git(root: str, *arguments: str) -> bytes:
    return subprocess.check_output(["git", "-C", root, *arguments])


def content(root: str, commit: str, path: str) -> Content:
    file = reader.key_for(path, commit), git(root, "show", f"{commit}:{path}")
    return msgspec.msgpack.decode(reader.read_batch(([file], []))[0].packed, type=Content)


def changed_by(root: str, commit: str) -> list[str]:
    listed = git(root, "diff", "--name-only", "--diff-filter=M", "-z", f"{commit}~", commit)
    paths = [path for path in listed.decode().split("\0") if language_of(path)]
    return [
        f"{path}:{name}"
        for path in (paths if len(paths) <= _MOST_FILES else ())
        for name in changed_symbols(*(content(root, at, path) for at in (f"{commit}~", commit)))
        or ()
        if name
    ]


def main(root: str, commits: int) -> None:
    answers = []
    with Client(root, timeout=600) as lore:
        lore.update()
        for commit in git(root, "rev-list", "--no-merges", f"-{commits}", "HEAD").decode().split():
            present = []
            for place in changed_by(root, commit):
                try:
                    lore.impact(place, limit=1)
                except LoregraphError:
                    continue  # It is gone since.
                present.append(place)
            answers += [lore.impact(present)] if present else []
        lore.daemon("stop")
    unread = [answer for answer in answers if answer.unread]
    medium = [answer for answer in unread if answer.risk == "medium"]
    alone = [answer for answer in medium if len(answer.risk_reasons) == 1]
    print(f"{len(answers)} changes, {sum(a.risk == 'low' for a in answers)} of them low")
    print(f"{len(unread)} have unread: {len(medium)} medium, {len(alone)} for no other reason")


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else 100)
