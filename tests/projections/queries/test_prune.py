from loregraph.events.support.paths import CHANGES_FOLDER
from loregraph.events.types import registers
from loregraph.events.types.authored import DERIVED_RANK, EntityEdited
from loregraph.projections.knowledge.change_file import render_changes

NAMES = ("deleted", "moved", "kept")


def source(name, number=1):
    return f"def {name}():\n    '''All that is about {name} things.'''\n    return {number}\n"


def derived(name, place):
    fields = {registers.NAME: name, registers.ALIVE: True, registers.ABOUT: [place]}
    writes = registers.in_order(registers.write(*field) for field in fields.items())
    return EntityEdited(registers.key_of(name), DERIVED_RANK, 1, "analysis", "analysis", writes)


def test_only_derived_knowledge_whose_code_is_gone_for_good_is_pruned(repo, lore):
    repo.commit("Begin", {f"{name}.py": source(name) for name in NAMES})
    for name in NAMES:
        body = f"The {name} reader crashed on empty input as nobody looked. It is now checked."
        repo.commit(f"Fix the {name} reader\n\n{body}", {f"{name}.py": source(name, 2)})
    places = {"Gone": "deleted.py", "Amended": "deleted.py", "Cited": "deleted.py"}
    places |= {
        "Moved": "moved.py",
        "Kept": "kept.py:kept",
        "Lost": "kept.py:lost",
        "Planned": "x.py",
    }
    edits = [derived(*pair) for pair in places.items()]
    repo.commit("Analyse", {f"{CHANGES_FOLDER}/analysis.json": render_changes(edits)})
    lore.add("Amended", observation="Still true", private=True)
    lore.add("Mine", about="deleted.py", private=True)
    lore.relate("Mine", "explains", "Cited")

    repo.git("switch", "-c", "tidy")
    repo.git("mv", "moved.py", "elsewhere.py")
    repo.commit("Tidy", {"deleted.py": None})
    assert [hit.title for hit in lore.prune(dry_run=True).results] == ["Lost"]

    repo.git("branch", "--force", "main")
    planned = lore.prune(dry_run=True).results
    assert [hit.title for hit in planned] == ["Fix the deleted reader", "Gone", "Lost"]
    assert all("deleted.py" in hit.snippet for hit in planned[:2])
    assert lore.show("Gone").entity.name == "Gone"

    assert "Retired 3 items" in repo.cli("prune").stdout
    assert lore.prune().results == []
    lore.update(full=True)
    found = lore.search("reader crashed", kind="lesson").results
    assert {hit.title for hit in found} == {"Fix the moved reader", "Fix the kept reader"}
    assert repo.json("show", "Gone", status=1)["error"]["code"] == "not_found"
    assert {write.rank for write in lore.history("Gone").writes} == {"derived"}


def test_a_file_with_a_masked_name_is_not_gone_while_the_default_branch_has_it(repo, lore):
    body = "The reader crashed on empty input as nobody looked. It is now checked."
    repo.commit(f"Fix the reader\n\n{body}", {"okapi.py": source("read")})
    lore.erase("okapi", yes=True)
    repo.git("switch", "-c", "tidy")
    repo.commit("Tidy", {"okapi.py": None})
    assert lore.prune(dry_run=True).results == []
    repo.git("branch", "--force", "main")
    assert [hit.title for hit in lore.prune(dry_run=True).results] == ["Fix the reader"]
