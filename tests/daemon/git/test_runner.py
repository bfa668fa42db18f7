"""Neither names in the repository nor the user's config change what git tells us."""

import os

from loregraph.daemon.git import tips
from loregraph.daemon.git.blame import blame, lacks_objects
from loregraph.daemon.git.runner import Git
from loregraph.daemon.git.worktrees import Worktrees
from loregraph.daemon.sources.git.edits import Edits
from loregraph.events.support.paths import find_project


def test_a_file_or_a_tag_may_have_the_name_of_a_revision(repo):
    first = repo.commit("one", {"a": "1"})
    second = repo.commit("two", {first: "2", "HEAD": "3"})
    repo.git("update-ref", "refs/tags/HEAD", first)
    git = Git(repo.root)
    assert tips.diff_trees(git, first, second).keys() == {first, "HEAD"}
    assert tips.read_head(git) == tips.Head(second, "main")
    assert not lacks_objects(git, None)


def test_blame_ignores_replacements_and_a_list_that_is_not_there(repo):
    first = repo.commit("one", {"a": "1\n"})
    second = repo.commit("two", {"a": "1\n2\n"})
    repo.git("replace", "--graft", second)
    repo.write(".git/info/grafts", f"{second}\n")
    repo.git("config", "core.useReplaceRefs", "true")
    repo.git("config", "blame.ignoreRevsFile", ".git-blame-ignore-revs")
    repo.git("config", "i18n.logOutputEncoding", "UTF-16")
    assert [line.commit for line in blame(Git(repo.root), "a", None, None)] == [first, second]


def test_a_filtered_file_is_edited_only_once_it_is_newer_than_the_index(repo):
    repo.git("config", "filter.upper.clean", "tr a-z A-Z")
    repo.commit("one", {".gitattributes": "*.txt filter=upper\n"})
    file, moment = repo.write("a.txt", "small\n"), (1_700_000_000.5,) * 2
    os.utime(file, moment)
    repo.commit("two")
    os.utime(repo.root / ".git/index", moment)
    edits = Edits(Worktrees(find_project(repo)))
    edits.scan()
    assert edits.paths == {"": set()}
    file.write_text("other\n")
    edits.scan()
    assert edits.paths == {"": {"a.txt"}}
