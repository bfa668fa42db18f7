import subprocess
import threading

import pytest

from loregraph.clients import Client
from support.repos import Repo
from support.watching import bodies, fresh_digests, titles, wait_until

LONG_TEXT = "".join(f"line {n}\n" for n in range(40))


def changes(lore):
    return {
        body["message"]: [list(filter(None, change)) for change in body.get("changes", [])]
        for body in bodies(lore, "commit.seen")
    }


def test_a_new_commit_is_recorded_with_no_command_given(repo, lore):
    start = lore.init().position
    sha = repo.commit("tune the zeppelin")
    wait_until(lambda: lore.status().head == sha)
    [hit] = lore.search("zeppelin").results
    assert (hit.commit, hit.evidence[0].commit, hit.branch) == (sha, sha, "main")
    assert [event.type for event in lore.log(since=start).events].count("commit.seen") == 1


def test_history_is_what_branches_tags_and_checkouts_reach(repo, lore):
    repo.commit("base", {"a": "1"})
    tagged = repo.commit("only tagged")
    repo.git("tag", "-a", "-m", "inner", "inner", tagged)
    repo.git("tag", "-a", "-m", "outer", "outer", "inner")
    repo.git("tag", "-d", "inner")
    repo.git("tag", "of-a-blob", "HEAD:a")
    repo.git("reset", "--hard", "HEAD~")
    repo.write("a", "2")
    repo.git("stash")
    repo.git("notes", "add", "-m", "a note")
    updated = lore.update()
    assert (updated.counts.commits, updated.problems) == (2, [])


def test_a_rewritten_commit_stays_in_the_log_and_leaves_the_answers(repo, lore):
    old = repo.commit("first wording")
    lore.update()
    repo.git("commit", "--amend", "--allow-empty", "-m", "second wording")
    assert titles(lore, "wording") == ["second wording"]
    repo.git("reset", "--hard", old)
    assert titles(lore, "wording") == ["first wording"]
    assert len(bodies(lore, "commit.seen")) == 2


def test_the_mailmap_applies_to_old_commits_too(repo, lore):
    repo.commit("early work", author="old name <old@example.com>")
    lore.update()
    repo.write(".mailmap", "New Name <new@example.com> <old@example.com>\n")
    assert lore.search("early").results[0].author == "New Name <new@example.com>"
    assert lore.status().digests == fresh_digests(repo)
    for encoding in ("utf-8-sig", "utf-16"):
        (repo.root / ".mailmap").write_text(f"Zoé <{encoding}> <old@example.com>\r\n", encoding)
        lore.update()
        assert lore.search("early").results[0].author == f"Zoé <{encoding}>"
    (repo.root / ".mailmap").unlink()
    assert lore.search("early").results[0].author == "old name <old@example.com>"


def test_freshness_follows_the_checkout(repo, lore):
    repo.commit("base", {"a": "1"})
    assert lore.search("base").freshness == "fresh"
    repo.write("a", "2")
    assert lore.search("base").freshness == "dirty"
    repo.commit("next")
    assert lore.search("base").freshness == "fresh"


def test_a_broken_ref_is_reported_and_the_rest_is_read(repo, lore):
    repo.commit("base")
    repo.write(".git/refs/heads/broken", "1" * 40 + "\n")
    updated = lore.update()
    assert updated.counts.commits == 1
    assert [problem.path for problem in updated.problems] == ["refs/heads/broken"]


def test_a_commit_in_a_linked_worktree(repo, lore, tmp_path):
    repo.commit("base")
    pid = lore.status().daemon.pid
    repo.git("worktree", "add", "-b", "side", tmp_path / "side")
    side = Repo(tmp_path / "side")
    sha = side.commit("from the side", {"only-here": ""})
    wait_until(lambda: lore.status().counts.commits == 2)
    assert [b["branch"] for b in bodies(lore, "commit.seen") if b["sha"] == sha] == ["side"]
    there = side.json("status")
    assert (there["daemon"]["pid"], there["branch"], there["counts"]["files"]) == (pid, "side", 1)
    assert lore.status().counts.files == 0

    side.git("switch", "--detach")
    side.commit("held by the worktree alone")
    wait_until(lambda: lore.status().counts.commits == 3)
    repo.git("worktree", "remove", side)
    wait_until(lambda: lore.status().counts.commits == 2)


def test_a_submodule_is_a_pointer_outside_and_a_project_inside(repo, lore, tmp_path):
    library = Repo.create(tmp_path / "library")
    library.commit("library work", {"lib.py": ""})
    repo.git("submodule", "add", library.root.as_uri(), "vendor/library")
    repo.commit("add it")
    lore.update()
    inner = Repo(repo.root / "vendor/library")
    inner.commit("more library work")
    repo.commit("move the pointer")
    updated = lore.update()
    assert (updated.counts.commits, updated.counts.files, updated.problems) == (2, 1, [])
    assert changes(lore)["move the pointer"] == []
    with Client(inner) as inside:
        assert len(titles(inside, "library work")) == 2
        assert inside.status().store == str(repo.root / ".git/modules/vendor/library/loregraph")


def test_a_shallow_clone_says_that_history_is_cut(repo, tmp_path):
    repo.commit("everything", {"a": "1", "b": "1"})
    repo.commit("fix crash", {"a": "2"})
    shallow = repo.clone(tmp_path / "shallow", "--depth=1")
    with Client(shallow) as lore:
        assert "History is cut" in lore.search("crash").notes[0]
        assert changes(lore) == {"fix crash": []}
        shallow.git("fetch", "--unshallow")
        assert (lore.update().problems, lore.search("crash").notes) == ([], [])
        assert changes(lore)["fix crash"] == [["M", "a"]]
        assert lore.status().digests == fresh_digests(repo)
        shallow.git("fetch", "--depth=1")
        assert lore.update().counts.commits == 1
        assert lore.status().digests == fresh_digests(shallow)


@pytest.mark.parametrize("remove_remote", [True, False])
@pytest.mark.parametrize("omitted", ["blob:none", "tree:0"])
def test_a_partial_clone_is_read_without_fetching(repo, tmp_path, omitted, remove_remote):
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.commit("one", {"a": LONG_TEXT})
    repo.commit("two", {"a": None, "b": LONG_TEXT + "more\n"})
    repo.commit("three", {"b": "new"})
    partial = repo.clone(tmp_path / "partial", f"--filter={omitted}")
    if remove_remote:
        partial.git("remote", "remove", "origin")
    objects = sorted((partial.root / ".git/objects").rglob("*"))
    with Client(partial) as lore:
        updated = lore.update()
    assert updated.counts.commits == 3
    assert any("partial clone" in p.message and "missing" in p.message for p in updated.problems)
    assert sorted((partial.root / ".git/objects").rglob("*")) == objects


def test_packing_refs_records_nothing(repo, lore):
    repo.commit("base")
    position = lore.update().position
    repo.git("pack-refs", "--all")
    assert lore.update().position == position
    repo.git("switch", "-c", "topic/a/b")
    repo.commit("nested")
    wait_until(lambda: lore.status().counts.commits == 2)
    unvisited = repo.git("commit-tree", "-p", "HEAD", "-m", "by ref alone", "HEAD^{tree}")
    repo.git("update-ref", "refs/heads/topic/c/d", unvisited)
    wait_until(lambda: lore.status().counts.commits == 3)


@pytest.mark.parametrize("option", ["--object-format=sha256", "--ref-format=reftable"])
def test_other_repository_formats(tmp_path, option, request):
    if "reftable" in option:
        request.getfixturevalue("recent_git")
    repo = Repo.create(tmp_path / "repo", option)
    repo.commit("base", {"a": "1"})
    with Client(repo) as lore:
        lore.update()
        repo.git("switch", "-c", "topic")
        sha = repo.commit("live", {"a": "2"})
        wait_until(lambda: lore.status().head == sha)
        assert (lore.status().branch, lore.status().counts.commits) == ("topic", 2)
        assert len(lore.search("live").results[0].commit) == (64 if "sha256" in option else 40)


def test_catches_up_after_the_old_tip_was_pruned(repo, lore):
    base = repo.commit("base", {"a": "1"})
    old = repo.commit("to be rebased", {"b": "1"})
    lore.update()
    before = lore.log().events
    lore.daemon("stop")
    repo.git("switch", "--detach", base)
    onto = repo.commit("new ground", {"c": "1"})
    repo.git("rebase", onto, "main")
    repo.git("update-ref", "-d", "ORIG_HEAD")
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "--prune=now")
    assert not repo.git("cat-file", "-t", old, check=False)

    assert lore.update().counts.commits == 3
    assert lore.log().events[: len(before)] == before
    shas = [body["sha"] for body in bodies(lore, "commit.seen")]
    assert len(shas) == len(set(shas)) == 4
    assert lore.status().digests == fresh_digests(repo)


def test_latin_1_commits(repo, lore):
    parent = repo.commit("base")
    for declaration in (b"encoding ISO-8859-1\n", b""):
        raw = b"tree %b\nparent %b\n" % (repo.git("write-tree").encode(), parent.encode())
        raw += b"author Ren\xe9 <r@example.com> 1 +0000\ncommitter T <t@example.com> 1 +0000\n"
        raw += declaration + b"\ncaf\xe9 menu\n"
        parent = repo.git("hash-object", "-t", "commit", "-w", "--stdin", stdin=raw)
    repo.git("reset", "--hard", parent)
    repo.commit("later")
    assert {(hit.title, hit.author) for hit in lore.search("menu").results} == {
        ("café menu", "René <r@example.com>"),
        ("caf\ufffd menu", "Ren\ufffd <r@example.com>"),
    }
    assert titles(lore, "later") == ["later"]


def test_odd_file_names_are_kept_exactly(repo, lore):
    names = ["a b", "tab\there", "new\nline", 'quo"te', "*", "--output=x", ":(top)x/y", "HEAD"]
    repo.commit("base")
    lore.update()
    repo.commit("odd", {name: name for name in names})
    assert lore.update().counts.files == len(names)
    assert sorted(path for _, path in changes(lore)["odd"]) == sorted(names)
    assert titles(lore, "line", kind="file") == ["new\nline"]
    assert lore.status().digests == fresh_digests(repo)


def test_the_users_config_changes_nothing(repo, lore, tmp_path):
    repo.commit("one", {"a": LONG_TEXT, "z": "1"})
    repo.commit("two é", {"a": None, "b": LONG_TEXT + "more\n", "z": "2"})
    expected = fresh_digests(repo)
    program = repo.write("../program", f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    program.chmod(0o755)
    repo.write(".git/info/attributes", "* diff=mine\n")
    for key, value in {
        **dict.fromkeys(["diff.external", "gpg.program", "core.pager"], program),
        **dict.fromkeys(["diff.mine.textconv", "core.fsmonitor"], program),
        **dict.fromkeys(["log.showSignature", "diff.noprefix", "log.follow"], "true"),
        "color.ui": "always",
        "color.diff": "always",
        "diff.renames": "false",
        "diff.orderFile": repo.write("../order", "z\n"),
        "log.showRoot": "false",
        "log.decorate": "full",
        "format.pretty": "oneline",
        "i18n.logOutputEncoding": "ISO-8859-1",
        "mailmap.file": repo.write("../mailmap", "Other <test@example.com>\n"),
    }.items():
        repo.git("config", key, value)
    lore.update()
    assert lore.status().digests == expected
    assert changes(lore)["two é"] == [["R", "b", "a"], ["M", "z"]]
    assert not (tmp_path / "ran").exists()


def test_git_never_fails_because_of_us(repo, lore):
    repo.commit("base", {"steady": "1"})
    lore.update()
    done, answers = threading.Event(), []

    def keep_asking():
        with Client(repo, timeout=60) as other:
            while not done.wait(0.02):
                answers.append(other.search("round").position)

    asker = threading.Thread(target=keep_asking)
    asker.start()
    try:
        for number in range(80):
            repo.commit(f"round {number}", {"file": str(number)})
    finally:
        done.set()
        asker.join()
    assert len(set(answers)) > 1
    # A touched file is what tempts git to refresh the index.
    (repo.root / "steady").touch()
    index = (repo.root / ".git/index").stat()
    assert lore.update().counts.commits == 81
    assert (repo.root / ".git/index").stat().st_mtime_ns == index.st_mtime_ns


def test_no_commits_yet_and_a_detached_head(repo, lore):
    assert lore.search("anything").results == []
    assert (lore.status().head, lore.status().branch) == (None, "main")
    repo.commit("first")
    wait_until(lambda: lore.status().counts.commits == 1)
    repo.git("switch", "--detach")
    sha = repo.commit("detached")
    wait_until(lambda: lore.status().head == sha)
    assert (lore.status().counts.commits, lore.status().branch) == (2, None)


def test_another_repositorys_environment_is_ignored(repo, tmp_path):
    other = Repo.create(tmp_path / "other")
    other.commit("theirs")
    sha = repo.commit("ours")
    hook = {"GIT_DIR": f"{other.root}/.git", "GIT_WORK_TREE": str(other.root)}
    other.json("update", "-C", repo.root, env=hook)
    assert repo.json("status")["head"] == sha
    assert not other.store.exists()


def test_a_worktree_of_a_bare_repository(repo, tmp_path):
    repo.commit("base", {"a": ""})
    bare = repo.clone(tmp_path / "bare.git", "--bare")
    subprocess.run(["git", "-C", bare, "worktree", "add", "../work", "main"], check=True)
    counts = Repo(tmp_path / "work").json("init")["counts"]
    assert (counts["commits"], counts["files"]) == (1, 1)
