"""A turn that is saved again and again while it grows is logged by what each save adds."""

from msgspec.structs import replace

from loregraph.events.support.sequences import common_start
from loregraph.events.types.observed import Block, TurnGrew, TurnSeen, UnchangedPart


def growth(position: int, base: TurnSeen, turn: TurnSeen) -> TurnGrew:
    """How `turn` differs from `base`, which the log has at that position."""
    same = common_start(base.blocks, turn.blocks)
    blocks, chars = list(turn.blocks[same:]), 0
    if blocks and base.blocks[same:]:
        before, after = base.blocks[same].text, blocks[0].text
        chars = len(before) if after.startswith(before) else common_start(before, after)
        blocks[0] = replace(blocks[0], text=after[chars:])
    read, written = common_start(base.read, turn.read), common_start(base.written, turn.written)
    kept = UnchangedPart(same, chars, read, written, common_start(base.commands, turn.commands))
    rest = replace(
        turn,
        blocks=tuple(blocks),
        read=turn.read[kept.read :],
        written=turn.written[kept.written :],
        commands=turn.commands[kept.commands :],
    )
    return TurnGrew(position, kept, rest)


def grown(base: TurnSeen, event: TurnGrew) -> TurnSeen:
    kept, rest = event.kept, event.rest
    blocks = list(rest.blocks)
    for before, after in zip(base.blocks[kept.blocks :], blocks[:1], strict=False):
        blocks[0] = Block(after.kind, after.offset, before.text[: kept.chars] + after.text)
    return replace(
        rest,
        blocks=(*base.blocks[: kept.blocks], *blocks),
        read=base.read[: kept.read] + rest.read,
        written=base.written[: kept.written] + rest.written,
        commands=base.commands[: kept.commands] + rest.commands,
    )
