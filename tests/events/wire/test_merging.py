from loregraph.events.replies import Found, Hit
from loregraph.events.wire.merging import merge


def found(*scores, **fields):
    return Found(results=[Hit(f"{s}", "commit", "", "", s, []) for s in scores], **fields)


def test_ranks_take_turns_and_scores_order_one_rank():
    merged = merge({"a": found(2, 1.5, 1), "b": found(90, 80), "c": found()}, [], 4)
    ranked = [(hit.repository, hit.score) for hit in merged.results]
    assert ranked == [("b", 90), ("a", 2), ("b", 80), ("a", 1.5)]
    assert (merged.truncated, merged.repositories) == (True, ["a", "b", "c"])


def test_near_misses_give_way_to_a_match_elsewhere():
    near = found(9, approximate=True, notes=["Nothing has these words.", "It is shallow."])
    merged = merge({"a": near, "b": found(1)}, [], 10)
    assert ([hit.repository for hit in merged.results], merged.notes) == (["b"], ["It is shallow."])
    assert merge({"a": near, "b": found()}, [], 10).approximate


def test_a_commit_that_two_repositories_have_is_shown_once():
    assert len(merge({"a": found(2, 1), "fork": found(2)}, [], 10).results) == 2


def test_the_likeliest_leads_fill_what_results_leave():
    ours, theirs = found(0.9, leads=found(0.1).results), found(leads=found(0.9, 0.4, 0.3).results)
    merged = merge({"a": ours, "b": theirs}, [], 3)
    assert [(hit.repository, hit.score) for hit in merged.leads] == [("b", 0.4), ("b", 0.3)]
