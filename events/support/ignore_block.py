"""Our block of rules in git's `info/exclude`."""

BEGIN, END = b"# begin loregraph\n", b"# end loregraph\n"


def split_block(text: bytes) -> tuple[bytes | None, bytes]:
    """The rules, if the block is there, and the text without the block."""
    before, _, after = text.partition(BEGIN)
    rules, end, after = after.partition(END)
    return (rules, before + after) if end else (None, text)
