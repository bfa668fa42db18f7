import json

from loregraph.clients import Client
from support.repos import Repo
from support.sessions import NAME, PATH, STORE, session, session_text
from support.teams import EXPORT
from support.watching import wait_until


def files_of(folder):
    return {
        str(file.relative_to(folder)): json.loads(text) if file.suffix == ".json" else text
        for file in folder.rglob("*")
        if file.is_file()
        for text in [file.read_text()]
    }


def test_a_watched_session_is_private_until_committed_and_follows_its_file(repo, lore, tmp_path):
    repo.commit("base", {"README": "hello\n"})
    lore.add("Public")
    lore.export()
    exported = (repo.root / EXPORT).read_bytes()
    repo.write(f"{STORE}/sessions/torn_session.json", session_text()[:90])
    repo.write(PATH, session_text().replace("\n", "\r\n").encode("utf-16"))
    wait_until(lambda: lore.status().counts.entities == 2)
    shown = lore.show(NAME).entity
    assert (shown.private, shown.fields["cckms"]) == (True, session())
    assert [p.path for p in lore.status().problems] == [f"{STORE}/sessions/torn_session.json"]
    lore.export()
    assert (repo.root / EXPORT).read_bytes() == exported
    assert lore.export(format="cckms", out=tmp_path / "out").paths == []

    repo.commit("share it")
    assert not lore.show(NAME).entity.private
    for insight in ("one", "two", "three"):
        repo.write(PATH, session_text(key_insights=[insight]))
        assert lore.show(NAME).entity.fields["cckms"]["key_insights"] == [insight]
        lore.export(format="cckms")
        assert insight in (repo.root / PATH).read_text()
        lore.export()
        assert f"Learnt: {insight}" not in (repo.root / EXPORT).read_text()
        repo.commit("amend it")
        learnt = [text for text in lore.show(NAME).entity.observations if "Learnt" in text]
        assert learnt == [f"Learnt: {insight}"]
    assert not repo.git("status", "--porcelain")

    repo.commit("leave CCKMS", {PATH: None})
    assert lore.show(NAME).entity.fields["cckms"]["key_insights"] == ["three"]


def test_a_store_survives_import_and_export_with_added_lessons_beside_it(repo, lore, tmp_path):
    store = Repo(tmp_path / "store")
    store.write("sessions/2025-06-01_101500_session.json", session_text())
    store.write("sessions/odd name.json", session_text(session_id="other"))
    store.write("sessions/2025-06-01_101500_analysis.json", '{"session_id": "2025-06-01_10:15:00"}')
    store.write("patterns/failure_patterns.json", '[{"description": "A leaked socket"}]')
    store.write("templates/ci/retry.md", "# Retry\nNever blindly.\n")
    original = files_of(store.root)
    store.write("embeddings/vectors.json", "[0.5]")
    assert lore.import_(store.root).applied == 5
    assert (again := lore.import_(store.root)).known == 5 and not again.files
    assert lore.search("leaked socket").results[0].title == "CCKMS patterns/failure_patterns.json"
    lore.export(format="cckms", out=tmp_path / "out")
    assert files_of(tmp_path / "out") == original

    lore.capture(text=session_text(session_id="../../../escape"))
    lore.capture(text=session_text(session_id="hush"), private=True)
    lore.add("Pin it", type="lesson", observation=["Problem: drift", "Fix: a lock file"])
    lore.add("Pin it", observation="hush", private=True)
    before = (lore.status().counts.entities, lore.show("Pin it").entity)
    paths = lore.export(format="cckms").paths
    assert len(paths) == len(files_of(repo.root / STORE)) == 7
    assert "hush" not in json.dumps(files_of(repo.root / STORE))
    assert before == (
        lore.show("Pin it") and lore.status().counts.entities,
        lore.show("Pin it").entity,
    )
    with Client(Repo.create(tmp_path / "other"), timeout=60) as other:
        assert other.import_(repo.root / STORE).applied == 7
        assert other.show("Pin it").entity.observations == ["Problem: drift", "Fix: a lock file"]


def test_the_sample_session_is_told_by_its_content(lore, shared, tmp_path):
    [sample] = (shared / "data/cckms/sessions").iterdir()
    (tmp_path / "any.json").write_bytes(sample.read_bytes())
    assert lore.import_(tmp_path / "any.json").applied == 1
    assert lore.import_(shared / "data/cckms").known == 1
    lore.export(format="cckms", out=tmp_path / "out")
    assert files_of(tmp_path / "out") == files_of(shared / "data/cckms")


def test_a_forgotten_lessons_file_is_removed_unless_it_was_changed(repo, lore, tmp_path):
    out = tmp_path / "out"
    lore.add("Pin it", type="lesson", observation="Fix: a lock file")
    for name in ("plain", "changed", "kept"):
        lore.capture(text=session_text(session_id=name))
    lore.export(format="cckms", out=out)
    changed = out / "sessions/changed_session.json"
    changed.write_text(changed.read_text().replace("Sleep first", "Sleep longer"))
    for name in ("Pin it", "Session plain", "Session changed"):
        lore.forget(name)
    notes = lore.export(format="cckms", out=out).notes
    assert sorted(files_of(out)) == ["sessions/changed_session.json", "sessions/kept_session.json"]
    assert ["was removed" in note for note in notes] == [False, True, True]
    assert changed.name in notes[0]


def test_an_imported_session_with_no_date_shows_none(lore, tmp_path):
    (tmp_path / "a.json").write_text(session_text(session_id="a", timestamp=None))
    lore.import_(tmp_path / "a.json")
    assert lore.show("Session a").entity.updated is None
    assert [hit.time for hit in lore.search("Bind port zero").results] == [None]
