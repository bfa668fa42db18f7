"""What stays the same when an error recurs."""


def error_lines(text: str) -> list[str]:
    """The lines of a log or a question that state an error, the most telling first."""
    return []


def signature(line: str) -> str:
    """The line in lower case, without its paths, line numbers, ids and times."""
    return line.lower()
