import os
from xml.etree import ElementTree

from support import depots
from support.watching import stored_bytes

THEIRS = "# Cache\n\n```plantuml\n@startuml\na -> b\n@enduml\n```"


def words_in(svg):
    return [text.text for text in ElementTree.fromstring(svg).iterfind(".//{*}text")]


def files_in(folder):
    return {str(f.relative_to(folder)): f.stat().st_mtime_ns for f in folder.rglob("*.*")}


def test_documents_are_written_and_rendered_once(repo, lore, plantuml):
    repo.commit("start", depots.FILES)
    lore.add("Cache", observation="It is warm.", insight=THEIRS)
    assert lore.update().stats.insights_generated == 4
    folder = repo.root / ".data/insights"
    text = (folder / "Carrier-class.md").read_text()
    assert "`depot/carriers/base.py`, lines 1 to 5" in text
    assert "![Diagram](images/Carrier-class-1.svg)" in text
    hierarchy = words_in((folder / "images/Carrier-class-1.svg").read_bytes())
    assert sorted(hierarchy) == ["Air", "Carrier", "Rail", "Sea", "quote()"]
    sources, images = ({f.stem for f in (folder / part).iterdir()} for part in ("puml", "images"))
    assert sources - images == {"Cache-1"}
    assert ".data/insights" not in repo.git("status", "--porcelain", "-uall")

    before = files_in(folder)
    lore.update(full=True)
    assert files_in(folder) == before
    lore.forget("Carrier class")
    lore.update()
    assert files_in(folder).keys() == {name for name in before if "Carrier-class" not in name}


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
