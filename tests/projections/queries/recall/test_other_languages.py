from loregraph.projections.queries.recall.question import read_question


def test_german_nouns_are_no_proper_names():
    assert read_question("Warum schlägt die Anmeldung nach dem Neustart fehl?").names == []
    assert [name.text for name in read_question("Why did we drop Redis?").names] == ["Redis"]
