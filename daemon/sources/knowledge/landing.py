"""What commits have done to change files: landed, deleted or reverted them."""

from loregraph.daemon.git.commits import revisions
from loregraph.daemon.git.default_branch import are_reached, changes_under
from loregraph.daemon.git.runner import Git
from loregraph.events.support.paths import CHANGES_FOLDER


class Landing:
    """Asks git only when asked itself, and only about what is new since."""

    def __init__(self) -> None:
        self._landed: set[str] = set()
        self._landed_tips: list[str] = []
        self._deleted: set[str] = set()
        self._deleted_heads: list[str] = []
        self._reverted: dict[str, str] = {}
        self._reverted_tips: list[str] = []

    def landed(self, git: Git, tips: list[str]) -> set[str]:
        """Paths. History is searched, as a file may have come and gone while no daemon ran."""
        if tips and tips != self._landed_tips:
            span = revisions(tips, self._landed_tips)
            self._landed.update(path for path, _ in changes_under(git, CHANGES_FOLDER, span))
            self._landed_tips = tips
        return self._landed

    def deleted(self, git: Git, heads: list[str]) -> set[str]:
        """Paths that a commit of a checkout removed: their author took them back on a branch."""
        if heads and heads != self._deleted_heads:
            span = revisions(heads, self._deleted_heads)
            changes = changes_under(git, CHANGES_FOLDER, span, "--diff-filter=D")
            self._deleted.update(path for path, _ in changes)
            self._deleted_heads = heads
        return self._deleted

    def reverted(self, git: Git, tips: list[str]) -> dict[str, str]:
        """The path of each blob that a commit deleted while saying "revert"."""
        if tips != self._reverted_tips:
            options = ("--diff-filter=D", "--fixed-strings", "-i", "--grep=revert")
            former = self._reverted_tips
            if former and not (tips and are_reached(git, former, tips)):
                former = []
            span = revisions(tips, former)
            changes = changes_under(git, CHANGES_FOLDER, span, *options) if tips else []
            kept = self._reverted if former else {}
            self._reverted = kept | {blob: path for path, blob in changes}
            self._reverted_tips = tips
        return self._reverted
