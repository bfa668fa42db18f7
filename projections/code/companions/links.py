"""What the code itself says of whether two files change together."""

import collections
import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

import numpy as np

from loregraph.events.support.sequences import grouped_by
from loregraph.projections.code.companions.incidence import Signs, Values
from loregraph.projections.code.content import ABSENT
from loregraph.projections.code.linking.edges import Edge
from loregraph.projections.code.namesake_tests import namesake_tests
from loregraph.projections.code.view import CodeView

_GUESS = 0.3
# What more files than this share says nothing of any two.
_MOST_SHARERS = 40


def link_signs(code: CodeView, given: str, numbers: Mapping[str, int]) -> Signs:
    def spread(by_path: Mapping[str, float]) -> Values:
        values = np.zeros(len(numbers))
        for path in by_path.keys() & numbers.keys():
            values[numbers[path]] = by_path[path]
        return values

    users_of = code.links.users_of
    users = {path: edges for path, edges in users_of(given).items() if path != given}
    used = grouped_by(code.links.edges_from(given), lambda edge: edge.target_path)
    used.pop(given, None)
    uses, is_used = (
        spread({path: _strength(edges) for path, edges in side.items()}) for side in (users, used)
    )
    kin = (
        path
        for path, edges in (*users.items(), *used.items())
        if any(edge.kind == "inherits" for edge in edges)
    )
    names = dict.fromkeys(symbol.name for symbol in code.symbols(given) if not symbol.local)
    spots = (found for found in map(code.spots_named, names) if len(found) <= _MOST_SHARERS)
    return {
        "uses it": np.log1p(uses),
        "share of its uses": np.sqrt(uses / (uses.sum() + 1)) * 2,
        "one of few users": (uses > 0) * 2 / math.sqrt(len(users) + 1),
        "used by it": np.log1p(is_used),
        "share of what it uses": np.sqrt(is_used / (is_used.sum() + 1)) * 2,
        "inheritance": spread(dict.fromkeys(kin, 1)),
        "uses the same": np.log1p(spread(_shared(map(users_of, used))) * 4),
        "uses the same symbols": np.log1p(spread(_shared(_fellow_users(code, used))) * 2),
        "uses its users": np.log1p(spread(_shared(map(users_of, sorted(users)))) * 4),
        "defines the same": np.log1p(spread(_shared({p for p, _ in found} for found in spots))),
        "its test": spread(dict.fromkeys(namesake_tests(code, given), 1)),
    }


def file_signs(code: CodeView, given: str, paths: Sequence[str]) -> Signs:
    """What each of these files is in itself, and what the given one is."""
    paths = [given, *paths]
    contents = [code.files.get(path, ABSENT) for path in paths]
    own = {
        "is code": np.array([content.is_code for content in contents], float),
        "lines": np.log1p([content.lines for content in contents]) / 4,
        "users": np.log1p([len(code.links.users_of(path)) for path in paths]) / 2,
    }
    return {name: values[1:] for name, values in own.items()} | {
        f"given {name}": np.full(len(paths) - 1, values[0]) for name, values in own.items()
    }


def _strength(edges: Sequence[Edge]) -> float:
    return sum(1 if edge.confidence == "resolved" else _GUESS for edge in edges)


def _shared(groups: Iterable[Collection[str]]) -> dict[str, float]:
    """Each group is worth one, which its files share."""
    found: dict[str, float] = collections.defaultdict(float)
    for group in groups:
        for path in group if len(group) <= _MOST_SHARERS else ():
            found[path] += 1 / len(group)
    return found


def _fellow_users(code: CodeView, used: Mapping[str, Sequence[Edge]]) -> Iterator[set[str]]:
    """For each symbol that these edges reach, all the files that use it."""
    for path, ours in used.items():
        if len(users := code.links.users_of(path)) <= _MOST_SHARERS:
            fellows: dict[str, set[str]] = {edge.target: set() for edge in ours}
            for user, edges in users.items():
                for target in fellows.keys() & [edge.target for edge in edges]:
                    fellows[target].add(user)
            yield from fellows.values()
