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


def test_only_what_recurs_is_a_pattern(repo, lore):
    repo.commit("Begin", {"setup.py": "x = 1\n", "tests/test_setup.py": "x = 1\n"})
    files = ["setup.py", "tests/test_setup.py"]
    capture(lore, 1, fix="Reinstall every package by hand", worked=False, files=files)
    capture(lore, 2, TIMEOUT, "Clear the runner's package cache")
    assert lore.patterns().results == []

    for day in (8, 15, 22):
        capture(lore, day, records.ERROR.replace("/opt", f"/run/{day}"), files=files)
    capture(lore, 3, DISK, "Clear the package cache of the runner")
    groups = by_group(lore.patterns())
    [failure], [solution] = groups["failure"], groups["solution"]
    assert (failure.count, failure.success_rate, failure.outcome) == (4, 0.75, "fixed")
    assert records.FIX in failure.fix
    assert records.FIX in failure.template
    assert any("Reinstall" in attempt for attempt in failure.failed_attempts)
    assert (solution.count, "package cache" in solution.fix) == (2, True)
    assert [(hit.path, hit.count) for hit in groups["context"]] == [("setup.py", 4)]
    assert [hit.title[-12:] for hit in groups["temporal"]] == ["every 7 days"]
    assert all(hit.evidence for hits in groups.values() for hit in hits)
    assert lore.patterns(limit=3).truncated


def write_chat(repo, day, errors, preamble=()):
    text = chats.header(f"0a1b2c3d-0000-4000-8000-{day:012}")
    for hour, error in enumerate(errors, start=10):
        at = f"2026-03-{day:02} {hour}:00:00Z"
        text += "".join(chats.agent(said, at) for said in preamble)
        text += chats.user(f"The build fails with this error:\n\n{error}", at)
        fix = f"I fixed it by changing the setting number {hour} in the build script."
        text += chats.agent(f"{chats.edit('build.py')}\n\n{fix}", at)
        text += chats.user("That fixed it, thanks.", at)
    repo.write(f"{HISTORY}/2026-03-{day:02}_10-00Z-build.md", text)


def test_a_resumed_chat_is_no_recurrence_but_a_new_one_is(repo, lore):
    repo.commit("Begin", {"build.py": "x = 1\n"})
    preamble = [f"Step {number} of the plan. {'It takes time. ' * 20}" for number in range(12)]
    for day in (1, 2):
        write_chat(repo, day, [TIMEOUT, DISK], preamble)
    lore.update()
    assert lore.patterns().results == []

    write_chat(repo, 9, [TIMEOUT, DISK])
    lore.update()
    groups = by_group(lore.patterns())
    assert [hit.count for hit in groups["failure"]] == [2, 2]
    assert [hit.title for hit in groups["temporal"]] == [f"“{DISK}” follows “{TIMEOUT}”"]
