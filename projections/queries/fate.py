"""What became of a file that old commits, chats and lessons still name."""

from loregraph.events.viewer_replies import Fate
from loregraph.projections.queries.code.hits import commit_hit
from loregraph.projections.view import View


def fate_of(view: View, path: str) -> Fate:
    past, commits = view.file_history, view.state.history.commits
    latest = past.latest_name(path)
    for touch in reversed(past.of(latest)):
        for change in commits[touch.sha].changes:
            if change.old_path == path or (change.path == path and change.status == "D"):
                moved = latest if latest != path else None
                return Fate(commit=commit_hit(view, touch.sha), renamed_to=moved)
    return Fate()
