import json

from support import chats, records
from support.repos import HISTORY

TIMEOUT = "TimeoutError: the registry did not answer after 30s"
DISK = "OSError: [Errno 28] No space left on device"


def capture(lore, *arguments, **options):
    lore.capture(text=json.dumps(records.record(*arguments, **options)), private=True)


def by_group(answer):
    groups = {}
    for hit in answer.results:
        groups.setdefault(hit.group, []).append(hit)
    return groups


def test_a_brief_keeps_to_its_branch(repo, lore):
    assert lore.brief().results == []
    repo.commit("Begin", {"upload.py": "x = 1\n", "menu.py": "y = 1\n"}, date="2026-01-01T10:00Z")
    repo.commit("Colour the menu", {"menu.py": "y = 2\n"}, date="2026-03-01T09:00Z")
    assert [hit.title for hit in lore.brief().results] == ["Colour the menu"]

    repo.git("switch", "-c", "retries")
    for number in (2, 3):
        repo.commit(f"Retry {number}", {"upload.py": f"x = {number}\n"}, date="2026-03-01T09:30Z")
    repo.write(f"{HISTORY}/2026-03-01_10-00Z-retry-policy.md", chats.chat("which retry policy?"))
    repo.write("notes.txt", "to do")
    for name, path in (("Chunks", "upload.py"), ("Colours", "menu.py")):
        lore.add(name, about=path, private=True)
    capture(lore, 2, files=["upload.py"])
    capture(lore, 3, "KeyError: 'colour' is missing", "Name the colour", files=["menu.py"])
    capture(lore, 4, TIMEOUT, "Wait longer", worked=False, branch="retries")
    capture(lore, 5, DISK, "Delete the logs", worked=False, branch="elsewhere")
    lore.update()
    groups = by_group(lore.brief())
    assert list(groups) == ["open", "work", "lesson", "knowledge"]
    assert ["TimeoutError" in hit.problem for hit in groups["open"]] == [True]
    assert [hit.title for hit in groups["work"][:3]] == [
        "Uncommitted changes",
        "Retry 3",
        "Retry 2",
    ]
    assert [hit.kind for hit in groups["work"][3:]] == ["session"]
    assert [records.FIX in hit.fix for hit in groups["lesson"]] == [True]
    assert [hit.title for hit in groups["knowledge"]] == ["Chunks"]
    assert [hit.title for hit in lore.brief(as_of="2026-02-01").results] == ["Begin"]

    capture(lore, 6, TIMEOUT, "Use the mirror", branch="retries")
    assert "open" not in by_group(lore.brief())
