"""Types that others extend, and types that much of the project uses."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping

from loregraph.daemon.analysers.structure.components import Touches, last_change_ms, part_of
from loregraph.daemon.analysers.structure.descriptions import (
    cited,
    described,
    foremost,
    purpose,
    purpose_of,
)
from loregraph.daemon.analysers.structure.outline import Named, Outline, folder_of
from loregraph.events.types.findings import Finding, RelationTo

_FEWEST_USERS = 4
_FEWEST_METHODS = 3
_MOST_NAMED = 10
_MOST_CITED = 4


def main_types(outline: Outline, most: int) -> list[Named]:
    """The weightiest first."""
    weights = {}
    for named in outline.types:
        subtypes, methods = len(outline.subtypes.get(named, ())), len(outline.methods(named))
        # A Go type's own methods are spread over its package.
        home = folder_of(named[0]) if named[0].endswith(".go") else None
        users = sum(folder_of(path) != home for path in outline.used_by.get(named, ()))
        is_documented = bool(purpose_of(outline.symbols[named]))
        is_base = (subtypes >= 3 and (is_documented or methods > 1)) or (
            subtypes > 0 and methods >= _FEWEST_METHODS and (is_documented or subtypes > 1)
        )
        is_hub = is_documented and users >= _FEWEST_USERS and outline.symbols[named].kind != "type"
        is_hub &= methods >= _FEWEST_METHODS or users >= 3 * _FEWEST_USERS
        if (is_base or is_hub) and not named[1].startswith("_"):
            weights[named] = (3 * subtypes + users) * math.log(2 + methods)
    return sorted(weights, key=lambda named: (-weights[named], named))[:most]


def type_name(outline: Outline, named: Named) -> str:
    return f"{outline.label(named)} {outline.symbols[named].kind}"


def abstraction(
    outline: Outline, named: Named, names: Mapping[str, str], touches: Touches
) -> Finding:
    """`names` are those of the components and abstractions, by place."""
    path, symbol = named[0], outline.symbols[named]
    subtypes, bases = outline.subtypes.get(named, []), outline.bases.get(named, [])
    users = outline.used_by.get(named, Counter())
    # A doc that a subtype has too was written for that one.
    is_borrowed = any(purpose(outline.symbols[n].doc) == purpose(symbol.doc) for n in subtypes)
    said = "" if is_borrowed else described(symbol, path)
    family = list(_family(outline, named, subtypes))
    # Only a base is worth telling of without a doc.
    observations = [said or f"`{symbol.name}` ({path}){family.pop(0).removeprefix('It')}"]
    verbs = {base: "implements" if outline.is_contract(base) else "extends" for base in bases}
    observations += [f"It {verb} `{outline.label(base)}`." for base, verb in verbs.items()]
    observations += family
    if clients := Counter({p: n for p, n in users.items() if p not in dict(subtypes)}):
        observations.append(f"It is used in {foremost(clients, 3)}.")
    if called := _called_methods(outline, named):
        observations.append(f"Other files call its {foremost(called, 5)}.")
    links = [RelationTo(verbs[base], names[p]) for base in bases if (p := ":".join(base)) in names]
    reach = (2 * len(subtypes) + len(users)) / max(len(outline.into), 20)
    return Finding(
        id=f"code_graph:abstraction:{':'.join(named)}",
        name=type_name(outline, named),
        type="Abstraction",
        observations=tuple(observations),
        evidence=tuple(cited(n[0], outline.symbols[n]) for n in [named, *subtypes[:_MOST_CITED]]),
        confidence=outline.sureness({path, *dict(subtypes)}),
        time_ms=last_change_ms(touches, [path]),
        about=(":".join(named),),
        tags=("structure",),
        significance=5 + (reach >= 0.15) + (reach >= 0.3),
        relations=(*links, *part_of(path, names)),
    )


def overridden(outline: Outline, named: Named) -> Counter[str]:
    """How many of its subtypes define each of its methods anew."""
    own = {method.name for method in outline.methods(named) if not method.name.startswith("__")}
    subtypes = outline.subtypes.get(named, ())
    return Counter(m.name for each in subtypes for m in outline.methods(each) if m.name in own)


def _family(outline: Outline, named: Named, subtypes: list[Named]) -> Iterator[str]:
    if not subtypes:
        return
    is_contract = outline.is_contract(named)
    verb = "implemented" if is_contract else "embedded" if named[0].endswith(".go") else "extended"
    yield f"It is {verb} by {foremost(Counter(map(outline.label, subtypes)), _MOST_NAMED)}."
    if methods := overridden(outline, named):
        lead = "An implementation provides" if is_contract else "Its subtypes override"
        yield f"{lead} {foremost(methods, _MOST_NAMED if is_contract else 5)}."


def _called_methods(outline: Outline, named: Named) -> Counter[str]:
    path, prefix = named[0], f"{named[1]}."
    return Counter(
        edge.target.removeprefix(prefix)
        for edge in outline.into[path]
        if edge.kind == "calls" and edge.source_path != path and edge.target.startswith(prefix)
        if "#" not in edge.target and not edge.target.endswith("__")
    )
