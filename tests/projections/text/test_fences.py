from loregraph.projections.text.fences import code_span, fenced, unfenced

TEXT = "before\n  ```sh\nls\n  ```\n\nafter\n```\nnever closed"


def test_fenced_lines_are_skipped():
    assert list(unfenced(TEXT)) == [(0, "before"), (5, "after")]


def test_a_text_cannot_close_the_backticks_around_it():
    assert fenced("md", "a") == "```md\na\n```"
    assert fenced("md", "```\na") == "````md\n```\na\n````"
    assert (code_span("a"), code_span("`a`")) == ("`a`", "`` `a` ``")
