"""What an answer takes from git or the disk is masked like what it takes from the log."""

import msgspec
import pytest

from loregraph.clients import LoregraphError
from support.watching import stored_bytes

TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
CODE = "def settle_up():\n    pass\n"


def said(ask):
    try:
        return msgspec.json.encode(ask()).decode().lower()
    except LoregraphError as error:
        return error.message.lower()


@pytest.mark.parametrize("text", [TOKEN, "Nightjar"], ids=["a secret", "an erased word"])
def test_no_answer_repeats_it_from_a_name(repo, lore, text):
    user = "from lib import settle_up\n\nsettle_up()\n"
    repo.commit("Start", {"lib.py": CODE, f"old/{text}.py": user, f"gone/{text}.py": CODE})
    repo.git("switch", "-c", f"work/{text}")
    repo.commit("More", {f"more/{text}.py": user})
    repo.write(f"staged/{text}.py", user)
    repo.git("add", "--all")
    repo.write(f"old/{text}.py", "x = 1\n", mode="a")
    repo.write(f"{text}/new.py", user)
    repo.write(f"{text}.ex", "settle_up()\n")
    repo.write(f".data/workflows/{text}.yaml", f"steps: [{{agent: {text}}}]")
    repo.write(".data/ontologies/a.json", f'{{"classes": {{"{text}": {{"description": "x"}}}}}}')
    (repo.root / f"gone/{text}.py").unlink()
    lore.update()
    if text != TOKEN:
        lore.erase(text, yes=True)
    questions = [
        *(lore.brief, lore.impact, lore.status, lore.onboard, lore.workflows, lore.patterns),
        lambda: lore.impact(staged=True),
        lambda: lore.impact(base="main"),
        lambda: lore.impact(base=f"no/{text}"),
        lambda: lore.impact("lib.py"),
        lambda: lore.explain("settle_up"),
        lambda: lore.explain("settle_up", as_of="HEAD"),
        lambda: lore.explain(f"absent/{text}.py"),
        lambda: lore.why(f"{text}/new.py"),
        lambda: lore.search("settle_up"),
        lambda: lore.locate("settle up"),
        lambda: lore.ask("who calls settle_up?"),
        lambda: lore.diff("main", "HEAD"),
        lambda: lore.import_(f"../{text}.json"),
        lambda: lore.update(dry_run=True),
    ]
    assert [n for n, ask in enumerate(questions) if text.lower() in said(ask)] == []
    changed = {hit.path.partition("/")[0]: hit.snippet for hit in lore.impact().changed}
    assert (changed["old"], changed["gone"]) == ("its top level", "deleted")
    assert lore.explain(f"{text}/new.py").node.path.endswith("]/new.py")
    lore.daemon("stop")
    assert text.encode() not in stored_bytes(repo.store)


def test_erasing_one_of_our_own_words_leaves_replies_whole(repo, lore):
    head = repo.commit("Start", {"lib.py": CODE})
    for word in ("symbol", "fresh", "loregraph", head[:8]):
        lore.erase(word, yes=True)
    status = lore.status()
    assert (status.head, status.store) == (head, str(repo.store))
    assert lore.search("settle_up").results[0].kind == "symbol"
