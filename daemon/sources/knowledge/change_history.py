"""What commits have done to change files: landed, deleted or reverted them."""

from loregraph.daemon.git.commits import revisions
from loregraph.daemon.git.default_branch import are_reached, changes_under
from loregraph.daemon.git.runner import Git
from loregraph.daemon.sources.knowledge.files import Version
from loregraph.events.support.paths import CHANGES_FOLDER


class ChangeHistory:
    """Asks git only when asked itself, and only about what is new since."""

    def __init__(self) -> None:
        self._paths: dict[tuple[str, ...], tuple[list[str], set[str]]] = {}
        self._reverted: dict[str, Version] = {}
        self._reverted_tips: list[str] = []

    def landed(self, git: Git, tips: list[str]) -> set[str]:
        """Paths. History is searched, as a file may have come and gone while no daemon ran."""
        return self._changed(git, tips)

    def deleted(self, git: Git, heads: list[str]) -> set[str]:
        """Paths that a commit of a checkout removed: their author took them back on a branch."""
        return self._changed(git, heads, "--diff-filter=D")

    def _changed(self, git: Git, tips: list[str], *options: str) -> set[str]:
        former, paths = self._paths.get(options, ([], set()))
        if tips and tips != former:
            changes = changes_under(git, CHANGES_FOLDER, revisions(tips, former), *options)
            paths.update(path for path, _ in changes)
            self._paths[options] = (tips, paths)
        return paths

    def reverted(self, git: Git, tips: list[str]) -> dict[str, Version]:
        """By blob, the files that a commit deleted while saying "revert"."""
        if tips != self._reverted_tips:
            options = ("--diff-filter=D", "--fixed-strings", "-i", "--grep=revert")
            former = self._reverted_tips
            if former and not (tips and are_reached(git, former, tips)):
                former = []
            span = revisions(tips, former)
            changes = changes_under(git, CHANGES_FOLDER, span, *options) if tips else []
            kept = self._reverted if former else {}
            self._reverted = kept | {blob: Version(path, blob) for path, blob in changes}
            self._reverted_tips = tips
        return self._reverted
