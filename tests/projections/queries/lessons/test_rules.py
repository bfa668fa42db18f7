"""Rules are hits of their own kind, and are no lessons."""

from support.studies import id_of, path_of, said, teach, write_chat

RULE = said("Never mock the database in tests", reason="Mocks hid a broken migration.")


def test_a_rule_of_several_chats_is_one_hit_and_other_kinds_are_none(repo, lore):
    others = [said("Keep the database in one file", kind) for kind in ("decision", "command")]
    repo.commit("base", {"a.py": "a = 0\n"})
    teach(repo, {1: [RULE, *others], 2: [RULE, *others]})

    [hit] = lore.search("database", kind=["rule", "lesson"]).results
    assert (hit.id, hit.kind, hit.count, hit.outcome) == (id_of(RULE), "rule", 2, None)
    assert [item.path for item in hit.evidence] == [path_of(2), path_of(1)]
    assert hit.snippet == f"{RULE.fix}. {RULE.problem}"
    assert id_of(RULE) in [hit.id for hit in lore.recall("mock the database in tests").results]
    assert lore.patterns().results == []
    assert lore.forget(id_of(RULE)[:13]).entity.forgotten
    assert lore.search("database", kind="rule").results == []


def test_a_chat_that_only_a_strangers_branch_holds_teaches_no_rule(team):
    def rules():
        return [hit.title for hit in me.lore.list(kind="rule").results]

    stranger, me, mine = team.clone(), team.clone(), said("Always sign the tags")
    stranger.git("switch", "-c", "theirs")
    write_chat(stranger, 1, RULE.fix, "Ok")
    stranger.push()
    me.git("fetch", "origin", "theirs:review")
    me.git("switch", "review")
    write_chat(me, 2, mine.fix, "Ok")
    me.commit("My own chat")
    teach(me, {1: [RULE], 2: [mine]})
    assert rules() == [mine.title]
    me.git("switch", "-")
    assert rules() == [mine.title]
    me.git("merge", "review")
    assert rules() == [mine.title, RULE.title]
