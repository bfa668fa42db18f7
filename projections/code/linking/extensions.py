"""The members that a project adds to other people's types, as in `"a b".toSlug()`."""

from collections.abc import Callable

from loregraph.events.types.code_facts import INSTANCE, TYPE_KINDS
from loregraph.projections.code.linking.base_resolver import Resolver, Value, nearest
from loregraph.projections.code.linking.telling_names import is_telling


def foreign_extension(
    resolver: Resolver, meant: Callable[[str, str], Value], path: str, receiver: str, name: str
) -> tuple[str, str] | None:
    """The file and owner that give `name` to the chain `receiver`, if there is little doubt."""
    index = resolver.index
    if not (namesakes := index.members_named(resolver.family, name)):
        return None
    in_sight = [
        (other, owner)
        for other, owner in namesakes
        if index.kind(other, owner) not in TYPE_KINDS
        and (other == path or not resolver.is_private(other, owner, name))
        and resolver.sees_extension(path, other, name)
        and meant(other, owner.replace(".", " ")).kind == "foreign"
    ]
    written = receiver.removesuffix(f" {INSTANCE}").rpartition(" ")[2].lstrip("=:")
    if of_that_type := dict(pair for pair in in_sight if pair[1] == written):
        chosen = path if path in of_that_type else nearest(path, list(of_that_type))
        return (chosen, written) if chosen else None
    is_imported = bool(index.entry(path, "", name).chains)
    is_no_member = all(index.kind(*place) not in TYPE_KINDS for place in namesakes)
    is_plain = len(in_sight) == 1 and is_no_member and (is_telling(name) or is_imported)
    return in_sight[0] if is_plain else None
