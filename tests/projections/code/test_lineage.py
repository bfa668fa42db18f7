from loregraph.daemon.analysers.code.extract import extract
from loregraph.projections.code.lineage import Version, same_symbol

BY_ID = "  Item find(int id) {\n    return items.get(id);\n  }\n"
BY_NAME = "  Item find(String name) {\n    return index.lookup(name.trim());\n  }\n"
CLEAR = "  void clear() {\n    items.clear();\n  }\n"


def earlier(qualname, now, then):
    texts = (f"class Shop {{\n{''.join(methods)}}}\n" for methods in (now, then))
    new, old = (Version("Shop.java", t, lambda t=t: extract(t, "java").symbols) for t in texts)
    [symbol] = (symbol for symbol in new.symbols if symbol.qualname == qualname)
    found = same_symbol(new.at(symbol), old)
    return found and "\n".join([*old.lines[found.start : found.end], ""])


def test_an_overload_does_not_take_the_past_of_another():
    assert earlier("Shop.find", [BY_NAME, BY_ID], [BY_ID]) is None
    assert earlier("Shop.find#2", [BY_NAME, BY_ID], [BY_ID]) == BY_ID


def test_a_neighbour_that_went_is_neither_part_of_it_nor_its_past():
    assert earlier("Shop.find", [BY_ID], [BY_ID, CLEAR]) == BY_ID
    assert earlier("Shop.find", [BY_ID], [CLEAR]) is None
