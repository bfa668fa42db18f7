"""Changes to an entity that is partly private, and the places that it is about."""

import os

import pytest

from loregraph.clients import LoregraphError
from loregraph.events.replies import Relation
from loregraph.events.types.values import Evidence
from support import troubles
from support.browsing import fetch
from support.mcp_clients import RawClient, text_of
from support.repos import HISTORY, Repo
from support.sessions import NAME, session_text
from support.teams import CHANGES, Clone, published

CODE = {
    "shop/tax.py": "class Rates:\n    def vat(self):\n        return 0.2\n",
    "shop/hush.py": "def deal():\n    return 1\n",
    "hush.txt": "terms\n",
}
HUSHED = {
    "type": "Hush",
    "significance": 7,
    "observation": "A hush deal cuts it",
    "tag": ["tax", "hush"],
    "about": ["shop/tax.py", "shop/hush.py"],
    "evidence": "hush.txt",
}


@pytest.fixture
def vat(repo, lore):
    """A shared entity with a private part of every kind."""
    repo.commit("Open the shop", CODE)
    lore.add("VAT", type="Decision", observation="One rate", tag="tax", about="shop/tax.py")
    lore.add("VAT", insight="# Hush", private=True, **HUSHED)
    lore.add("Hush plan", private=True)
    lore.relate("VAT", "hides", "Hush plan")


def files(repo):
    return set(os.listdir(repo.root / CHANGES))


def correct(viewer, name, request_id="", **changes):
    body, headers = {"name": name, **changes}, {"X-Request-Id": request_id}
    return fetch(viewer.url, "/api/correct", method="POST", body=body, **headers)[1]


def test_every_client_marks_what_is_private(repo, lore, vat):
    entity = lore.show("VAT").entity
    assert (entity.private, entity.private_observations) == (False, ["A hush deal cuts it"])
    assert (entity.private_tags, entity.private_about) == (["hush"], ["shop/hush.py"])
    assert entity.private_relations == [Relation("VAT", "Hush plan", "hides")]
    assert entity.private_evidence == [Evidence(path="hush.txt")]
    assert set(entity.private_fields) == {"type", "significance", "insight"}
    shown = repo.cli("show", "VAT").stdout
    assert "  - One rate\n  - (private) A hush" in shown
    assert [line for line in shown.splitlines() if "hush" in line.lower()] == [
        line for line in shown.splitlines() if "(private)" in line and "insight:" not in line
    ]
    for command in ("search deal", "why shop/tax.py", "brief", "explain shop/tax.py", "diff 0 now"):
        assert "VAT  (private)" in repo.cli(*command.split()).stdout, command
    with RawClient(repo) as client:
        said = text_of(client.call("remember", name="VAT", observations="Books are free"))
        assert "“One rate”\n- “A hush deal cuts it” (private: do not publish)\n" in said
        assert "tags: `tax`, `hush` (private" in said
        assert "private: do not publish" in text_of(client.call("why", target="shop/tax.py"))


def test_a_hit_is_private_only_if_it_quotes_what_is(lore):
    def is_marked(query):
        (hit,) = lore.search(query).results
        return hit.private

    lore.add("Rates", observation="Standard " + "and so on " * 30)
    lore.add("Rates", observation="Rebate for one buyer", private=True)
    assert [is_marked(query) for query in ("standard", "rates", "rebate")] == [False, False, True]
    lore.add("Ports", type="Lesson", observation=["Error: OSError: port taken", "Fix: Bind zero"])
    assert not lore.recall("OSError: port taken").results[0].private
    lore.add("Ports", observation="Failed: Asking the buyer", private=True)
    assert lore.recall("OSError: port taken").results[0].private
    lore.share("Ports")
    assert not lore.recall("OSError: port taken").results[0].private


def test_saying_what_is_private_again_does_not_publish_it(repo, lore, vat):
    before = files(repo)
    for again in (
        {"observation": "a HUSH deal  cuts it"},
        {"insight": "# Hush, reworded", "observation": "Hush, reworded"},
        {"type": "hush", "significance": 7, "tag": ["tax", "hush"], "evidence": "hush.txt"},
    ):
        reply = lore.add("VAT", **again)
        assert (reply.file, reply.private) == (None, True)
        assert "`loregraph share` publishes it" in " ".join(reply.notes)
    assert files(repo) == before
    more = {"observation": ["Books are free", HUSHED["observation"]], "tag": ["tax", "hush", "law"]}
    entity = lore.add("VAT", **HUSHED | more).entity
    assert (entity.tags, entity.private_tags) == (["tax", "hush", "law"], ["hush"])
    lore.forget("VAT", observation=HUSHED["observation"], relation=[("hides", "Hush plan")])
    lore.export()
    assert "hush" not in published(repo).lower()
    repo.commit("Share it")
    theirs = Clone(repo.clone(repo.root.parent / "theirs").root).lore.show("VAT").entity
    assert (theirs.observations, theirs.tags) == (["One rate", "Books are free"], ["tax", "law"])
    assert (theirs.type, theirs.significance) == ("Decision", None)


def test_restating_keeps_and_refreshes_private_places_without_naming_them(repo, lore, vat):
    repo.git("mv", "shop/tax.py", "shop/levy.py")
    repo.commit("Rename it, and change the deal", {"shop/hush.py": "def deal():\n    return 2\n"})
    assert lore.show("VAT").entity.stale
    entity = lore.add("VAT").entity
    assert (entity.about, entity.stale) == (["shop/levy.py", "shop/hush.py"], False)
    assert "levy" in published(repo) and "hush" not in published(repo).lower()
    repo.write("shop/hush.py", "def deal():\n    return 3\n")
    assert lore.show("VAT").entity.stale


def test_a_private_relation_stays_so_when_a_teammate_adds_its_target(repo, lore, vat, tmp_path):
    other = Clone(Repo.create(tmp_path / "other").root)
    lore.import_(other.root / other.lore.add("Hush plan").file)
    assert not lore.show("Hush plan").entity.private
    assert lore.relate("VAT", "hides", "Hush plan").private
    assert "hides" not in published(repo)


def test_a_session_that_follows_a_private_record_is_private(repo, lore):
    lore.capture(text=session_text())
    lore.capture(text=session_text(key_insights=["hush"]), private=True)
    reply = lore.capture(text=session_text(key_insights=["hush", "more"]))
    assert reply.private and "hush" not in published(repo)
    assert lore.share(NAME).file and "hush" in published(repo)


def test_amending_what_was_drawn_from_a_private_chat_publishes_none_of_it(repo, lore, viewer):
    repo.commit("Open the shop", {troubles.FILE: "def export_rows(): ...\n"})
    talk = (troubles.REPORT, troubles.attempt(), "That fixed it, thanks.")
    repo.write(f"{HISTORY}/a.md", troubles.timed(*talk))
    lore.update()
    hits = lore.search("currency_code", kind=["entity", "lesson"]).results
    found, drawn = (next(h for h in hits if h.kind == kind) for kind in ("entity", "lesson"))
    assert found.private
    old = lore.show(found.title).entity.observations[0]
    assert correct(viewer, found.title, reword=[[old, f"{old} Twice."]])["private"]
    assert lore.add(found.title).private
    assert lore.add(drawn.title, observation="It came back").private
    lore.export()
    assert not (repo.root / CHANGES).exists() and "currency" not in published(repo)


def test_a_correction_counts_whole_and_once_or_not_at_all(repo, lore, vat, viewer):
    before, change = files(repo), {"reword": [["One rate", "Two rates"]], "add_tag": "law"}
    refused = correct(viewer, "VAT", **change, add_observation=" ")
    assert refused["error"]["code"] == "bad_request"
    (folder := repo.root / CHANGES).rename(aside := repo.root.parent / "aside")
    folder.write_text("")
    assert correct(viewer, "VAT", **change, significance=2)["error"]["code"] != "internal"
    folder.unlink()
    aside.rename(folder)
    entity = lore.show("VAT").entity
    assert (entity.observations[0], entity.significance) == ("One rate", 7)
    first, second = (correct(viewer, "VAT", "once", **change) for _ in range(2))
    assert first["file"] == second["file"]
    assert files(repo) - before == {os.path.basename(first["file"])}

    for _ in range(2):
        body, headers = {"workflow": "complete-analysis"}, {"X-Request-Id": "run"}
        fetch(viewer.url, "/api/update", method="POST", body=body, **headers)
    assert len(lore.runs().runs) == 1


def test_a_rewording_keeps_the_privacy_of_what_went_meanwhile(repo, lore, vat, viewer):
    lore.forget("VAT", observation=["One rate", HUSHED["observation"]])
    lore.add("VAT", tag="cli", about="shop")
    entity = correct(
        viewer,
        "VAT",
        reword=[["One rate", "Two rates"], [HUSHED["observation"], "No hush deal"]],
        remove_tag="tax",
        add_tag="law",
        remove_about="shop/hush.py",
        add_about="shop/hush.py:deal",
    )["entity"]
    assert entity["private_observations"] == ["No hush deal"]
    assert (entity["tags"], entity["private_tags"]) == (["cli", "law"], [])
    assert entity["private_about"] == ["shop/hush.py:deal"]
    lore.forget("Hush plan")
    assert correct(viewer, "Hush plan", add_observation="More")["error"]["code"] == "not_found"
    assert "hush" not in published(repo).lower()


def test_a_place_that_does_not_exist_is_kept_and_the_reply_names_the_nearest(repo, lore):
    repo.commit("Open the shop", CODE)
    for place, said in {
        "shop/txa.py": "Did you mean shop/tax.py?",
        "tax.py": "Did you mean shop/tax.py?",
        "shpo": "Did you mean shop?",
        "vat": "Did you mean shop/tax.py:Rates.vat?",
        "shop/tax.py:vta": "Did you mean shop/tax.py:Rates.vat?",
        "shop/tax.py:99": "ends at line 3",
        "shop:vat": "is a folder",
        "zzz/qqq.rs": "recorded as given.",
    }.items():
        reply = lore.add("VAT", about=place)
        assert (reply.entity.about, len(reply.notes)) == ([place], 1)
        assert said in reply.notes[0]
    repo.write("new.py", "def fresh(): ...\n")
    known = ["shop", "shop/tax.py:vat", "shop/tax.py:Rates.vat", "shop/tax.py:2-3", "new.py:fresh"]
    assert lore.add("VAT", about=known).notes == []

    inner = Repo(repo.root / "shop")
    for given in ("TAX.py:rates.VAT", "Shop/Tax.py:Rates.vat"):
        reply = inner.json("add", "VAT", "--about", given)
        assert reply["entity"]["about"] == ["shop/tax.py:Rates.vat"]
        assert "is recorded as shop/tax.py" in reply["notes"][0]
    said = repo.cli("add", "Mine", "--private", "--about", "shop/txa.py").stdout
    assert "Did you mean shop/tax.py?" in said and "This change is private" in said
    with RawClient(repo) as client:
        said = text_of(client.call("remember", name="VAT", about="shop/txa.py"))
        assert "Did you mean shop/tax.py?" in said
    with pytest.raises(LoregraphError, match="outside this checkout"):
        lore.add("VAT", about="../SHOP")
