"""Records how `.mailmap` spells each author.

Commits keep the identity that they were made with, so an edited mailmap changes no old event.
"""

import contextlib
import tempfile
from pathlib import Path

from loregraph.daemon.core.ledger import Ledger
from loregraph.daemon.git.runner import Git
from loregraph.events.support import limits
from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import decode_text, read_limited, signature
from loregraph.events.support.paths import Project
from loregraph.events.types.observed import IdentitiesMapped


class Mailmap:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._signature: object = None
        self._checked: set[str] = set()

    def apply(self, project: Project) -> None:
        history = self._ledger.state.history
        path = project.root / ".mailmap"
        present = signature(path) if path.is_file() and not path.is_symlink() else None
        if present != self._signature:
            self._signature, self._checked = present, set()
        identities = sorted(history.authors.keys() - self._checked)
        spellings = _spell(Git(project.root), path, identities) if present else {}
        changed = {
            identity: spelled
            for identity in identities
            if (spelled := self._ledger.as_stored(spellings.get(identity, identity)))
            != history.person(identity)
        }
        if changed:
            self._ledger.append([IdentitiesMapped(changed, history.mailmap_event_id)])
        self._checked.update(identities)


def _spell(git: Git, path: Path, identities: list[str]) -> dict[str, str]:
    # git stops at the first line that is not `Name <address>`.
    askable = [identity for identity in identities if "<" in identity and identity.endswith(">")]
    if not askable:
        return {}
    asked = "".join(f"{identity}\n" for identity in askable).encode()
    # git reads no UTF-16, and takes a byte order mark for a letter. A plain copy overrules that.
    with tempfile.NamedTemporaryFile() as plain:
        with contextlib.suppress(OSError, LoregraphError):
            plain.write(decode_text(read_limited(path, limits.SETTINGS_BYTES)).encode())
            plain.flush()
        copy = ("-c", f"mailmap.file={plain.name}")
        answers = git.run(*copy, "check-mailmap", "--stdin", stdin=asked).decode(errors="replace")
    return dict(zip(askable, answers.split("\n"), strict=False))
