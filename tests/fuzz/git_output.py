"""git's output. git writes the frame and users write what is in it, so the input is cut into
names and texts, framed as git does, and must come out as it went in."""

import re
from types import SimpleNamespace
from unittest import mock

from fuzz.storing import check_sendable, check_storable
from loregraph.daemon.git import tips
from loregraph.daemon.git.blame import blame
from loregraph.daemon.git.commits import parse_log
from loregraph.daemon.git.patches import patches_of
from loregraph.daemon.git.runner import Git, decode_name
from loregraph.daemon.git.worktrees import Worktrees
from loregraph.daemon.sources.git.edits import Edits
from loregraph.events.support.paths import project_at
from loregraph.events.types.observed import CheckoutChanged, RefMoved
from loregraph.projections.code.patches import Patch

_SHA = "1a" * 20
_ID = _SHA.encode()
_ESCAPES = {b"\t": b"\\t", b"\n": b"\\n", b"\r": b"\\r", b'"': b'\\"', b"\\": b"\\\\"}


def _printing(output, command):
    """Makes git print `output` for that command, and nothing for any other."""

    def run(_, words, *arguments, **options):
        return output if command in words.split() else b""

    def stream(*arguments, **options):
        return _chunks(run(*arguments))

    return mock.patch.multiple(Git, run=run, stream=stream)


def _chunks(output):
    size = len(output) // 7 + 1
    return [output[start : start + size] for start in range(0, len(output), size)]


def _quoted(path):
    spelt = re.sub(rb'[^ -~]|["\\]', lambda c: _ESCAPES.get(c[0], b"\\%03o" % c[0][0]), path)
    return path if spelt == path else b'"%b"' % spelt


def _path_and_lines(data):
    path, _, text = data.partition(b"\0")
    return path or b"a", text.split(b"\n")


def _log(data, _):
    commits = list(parse_log([data], "full", (), {}))
    check_storable(*commits)
    assert list(parse_log(_chunks(data), "full", (), {})) == commits


def _blame(data, folder):
    path, lines = _path_and_lines(data)
    row = b"%b %d %d 1\nsummary %b\nprevious %b %b\nfilename %b\n\t%b\n"
    name, summary = _quoted(path), lines[0][:80]
    lines = lines[: 1 + 100_000 // len(name)]
    rows = (row % (_ID, n, n, summary, _ID, name, name, t) for n, t in enumerate(lines, start=1))
    with _printing(b"".join(rows), "blame"):
        blamed = blame(Git(folder), "a", None, None)
    check_sendable(blamed)
    expected = [(decode_name(path), line.decode(errors="replace")) for line in lines]
    assert [(line.path, line.text) for line in blamed] == expected


def _diff(data, folder):
    path, lines = _path_and_lines(data)
    # A path in a tree is never absolute.
    path = path.lstrip(b"/") or b"a"
    name = _quoted(path) + b"\t" * (b" " in path)
    head = b"%b\ndiff --git x x\n--- /dev/null\n+++ %b\n@@ -0,0 +1 @@\n" % (_ID, name)
    with _printing(head + b"".join(b"+%b\n" % line for line in lines), "diff-tree"):
        patches = patches_of(Git(folder), [_SHA])[_SHA]
    added = [line.decode(errors="replace") for line in lines]
    assert patches == {decode_name(path): Patch([], added)}


def _listings(data, folder):
    """Trees, their differences, the status and the refs."""
    paths, git = [b"a/" + path + b"x" for path in data.split(b"\0")], Git(folder)
    files = dict.fromkeys(map(decode_name, paths), _SHA)
    with _printing(b"".join(b"100644 blob %b\t%b\0" % (_ID, p) for p in paths), "ls-tree"):
        assert tips.list_tree(git, _SHA) == files
    raw = b"".join(b":000000 100644 %b %b A\0%b\0" % (_ID, _ID, path) for path in paths)
    with _printing(raw, "diff-tree"):
        assert tips.diff_trees(git, _SHA, _SHA) == files
    project = SimpleNamespace(root=folder, git_dir=folder / ".git", checkout="")
    edits = Edits(SimpleNamespace(all=lambda: [project]))
    with _printing(b"".join(b"?? %b\0" % path for path in paths), "status"):
        edits.scan()
    assert edits.paths[""] <= files.keys()
    assert all(name in edits.paths[""] for name in files if "." not in name)
    names = [b"refs/heads/" + re.sub(rb"[\0- ~^:?*[\\\x7f]", b"", path) for path in paths]
    with _printing(b"".join(b"%b %b \n" % (_ID, name) for name in names), "for-each-ref"):
        refs = tips.list_refs(git)
    assert refs == dict.fromkeys(map(decode_name, names), _SHA)
    check_storable(CheckoutChanged("", _SHA, None, files), *map(RefMoved, refs, refs.values()))


def _worktrees(data, folder):
    """The list of worktrees is read from git's own files, which can hold anything."""
    linked = folder / "main/.git/worktrees/side"
    for made in (linked, folder / "side", folder / "main/.git/objects", folder / "main/.git/refs"):
        made.mkdir(parents=True, exist_ok=True)
    for head in (linked / "HEAD", folder / "main/.git/HEAD"):
        head.write_text("ref: refs/heads/main\n")
    files = (linked / "gitdir", linked / "commondir", folder / "side/.git")
    for file, content in zip(files, [*data.split(b"|", 2), b"", b""], strict=False):
        file.write_bytes(content)
    main = project_at(folder / "main")
    assert Worktrees(main).all()[0] == main


_COMMIT = [_ID, b"", b"refs/heads/main", b"Ann <a@b.c>", b"1700000000", b"Bo <b@b.c>", b"17", b"Hi"]
_CHANGES = [b"\n:100644 100644 a b M", b"a.py", b":100644 100644 a b R90", b"b.py", b"c.py"]
_FILES = [b'caf\xe9 "a"\t.py\0x = 1\n++ b\n\tfilename c\r\n@@ \n' + _ID, b"a b.py\0def f():"]

TARGETS = {
    "git-log": (_log, [b"\0".join([*_COMMIT, *_CHANGES, *_COMMIT, b""])]),
    "git-blame": (_blame, _FILES),
    "git-diff": (_diff, _FILES),
    "git-listings": (_listings, [b"a.py\0caf\xe9 \n\t.md\0.specstory/history/a\0\xc2\x85"]),
    "git-worktrees": (
        _worktrees,
        ["../../../../side/.git\n|../..\n|gitdir: ../main/.git/worktrees/side\n"],
    ),
}
