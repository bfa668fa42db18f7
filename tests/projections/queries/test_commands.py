"""The working commands that `onboard` gives."""

from support import chats
from support.repos import HISTORY

BROKEN = "Exit code 2\nmake: *** No rule to make target 'check'.  Stop."


def chat(repo, day, *runs):
    time = f"2026-03-{day:02} 10:00:00Z"
    turns = [chats.user("check it", time), *(chats.agent(chats.shell(*run), time) for run in runs)]
    repo.write(f"{HISTORY}/{day}.md", chats.header(f"chat-{day}") + "".join(turns))


def test_commands_come_from_chats_and_files_with_their_evidence(repo, lore):
    scripts = '{"scripts": {\n"build": "vite build"}}'
    files = {"api/a.py": "a = 1\n", "api/pyproject.toml": "", "package.json": scripts}
    repo.commit("Begin", files | {"yarn.lock": ""}, date="2026-01-01T10:00Z")
    chat(repo, 1, ("make check", "fine"), ("cd /home/a/shop/api && pytest -q", "3 passed"))
    chat(repo, 2, ("make check", "fine"), ("cd api && pytest tests/test_a.py", "1 passed"))
    chat(repo, 3, ("make check", BROKEN), ("cd /Users/b/api && pytest -k a", "1 passed"))
    lore.update()

    commands = lore.onboard().commands
    assert [(hit.purpose, hit.title) for hit in commands] == [
        ("setup", "yarn install"),
        ("build", "yarn run build"),
        ("test", "cd api && pytest"),
    ]
    _, build, test = commands
    assert (build.path, build.lines, build.private) == ("package.json", (2, 2), False)
    assert [item.path for item in test.evidence] == [f"{HISTORY}/3.md", f"{HISTORY}/1.md"]
    assert (test.count, test.private) == (2, True)
    assert "make check" in [hit.title for hit in lore.onboard(as_of="2026-03-02").commands]
    assert "yarn run build" in [hit.title for hit in lore.onboard(as_of="HEAD").commands]

    assert {hit.id for hit in lore.list(kind="command").results} == {hit.id for hit in commands}
    assert [lore.show(hit.id).entity.name for hit in (build, test)] == [build.title, "pytest"]
    lore.forget(test.id)
    assert lore.onboard().commands[-1].title == "cd api && pytest <path>"
