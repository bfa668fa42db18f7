import os
from xml.etree import ElementTree

from support.watching import stored_bytes

THEIRS = "# Cache\n\n```plantuml\n@startuml\na -> b\n@enduml\n```"
SPLIT = (
    "Split the booking desk into quoting, routing and billing modules\n\n"
    "Every new carrier meant editing one function of six hundred lines, because prices, routes "
    "and invoices shared its local variables. Each step can now be tested alone, with fake rates."
)
PARTS = {
    "depot/desk.py": "from depot import billing, quoting, routing\n",
    "depot/billing.py": "from depot import quoting\n",
    "depot/quoting.py": "from depot import routing\n",
    "depot/routing.py": "ROUTES = []\n",
}


def words_in(svg):
    return [text.text for text in ElementTree.fromstring(svg).iterfind(".//{*}text")]


def files_in(folder):
    return {str(f.relative_to(folder)): f.stat().st_mtime_ns for f in folder.rglob("*.*")}


def test_documents_are_written_and_rendered_once(repo, lore, plantuml):
    repo.commit("start", {"depot/__init__.py": "", "depot/desk.py": "DESK = 1\n"})
    repo.commit(SPLIT, PARTS)
    lore.add("Cache", observation="It is warm.", insight=THEIRS)
    updated = lore.update()
    (name,), folder = updated.run.created, repo.root / ".data/insights"
    (document,) = folder.glob("Split-*.md")
    text = document.read_text()
    assert updated.stats.insights_generated == 1 and "six hundred lines" in text
    assert f"![Diagram](images/{document.stem}-1.svg)" in text
    assert "quoting.py" in words_in((folder / f"images/{document.stem}-1.svg").read_bytes())
    sources, images = ({f.stem for f in (folder / part).iterdir()} for part in ("puml", "images"))
    assert sources - images == {"Cache-1"}
    assert ".data/insights" not in repo.git("status", "--porcelain", "-uall")

    before = files_in(folder)
    lore.update(full=True)
    assert files_in(folder) == before
    lore.forget(name)
    lore.update()
    assert files_in(folder).keys() == {file for file in before if document.stem not in file}


def test_only_our_own_files_are_touched(repo, lore, tmp_path):
    repo.commit("start", {".data/insights/Tracked.md": "Ours."})
    folder = repo.root / ".data/insights"
    repo.write(".data/insights/Untracked.md", "Mine.")
    (outside := tmp_path / "outside").mkdir()
    (folder / "puml").symlink_to(outside)
    for name in ("Tracked", "Untracked", "Edited", "../Up", "a b", "A-b"):
        lore.add(name, observation="It is so.", insight=THEIRS)
    lore.add("Diary", observation="It is so.", insight="For me alone.", private=True)
    lore.add("Key", observation="It is so.", insight="The key is hunter_two.")
    assert any("Tracked.md" in note or "puml" in note for note in lore.update().notes)
    assert (folder / "Up.md").read_text() == THEIRS
    assert len(list(folder.glob("[aA]-b.*.md"))) == 2
    assert (repo.store / "insights/private/Diary.md").read_text() == "For me alone."
    assert not (folder / "Diary.md").exists()

    repo.write(".data/insights/Edited.md", "Better.")
    for name in ("Tracked", "Untracked", "Edited"):
        lore.forget(name)
    lore.erase("hunter_two", yes=True)
    kept = [(folder / f"{name}.md").read_text() for name in ("Tracked", "Untracked", "Edited")]
    assert kept == ["Ours.", "Mine.", "Better."]
    assert not os.listdir(outside)
    assert (folder / "Key.md").read_text().startswith("The key is")
    assert b"hunter_two" not in stored_bytes(folder)
