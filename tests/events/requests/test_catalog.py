"""The manual and the Python methods say what the declarations say."""

import inspect
import re

import pytest

from loregraph.clients import Client, LoregraphError
from loregraph.events.requests.base import parse_request
from loregraph.events.requests.catalog import REQUESTS
from loregraph.events.requests.search import Search


@pytest.fixture
def manual(pytestconfig):
    return lambda page: (pytestconfig.rootpath / "docs" / f"{page}.md").read_text()


def names_in(text):
    return set(re.findall(r"`(\w+)`", text))


def rows(text, heading):
    """By each name in a table's first column, the names in its second."""
    table = text.partition(heading)[2].partition("\n\n")[0]
    cells = [line.split("|") for line in table.splitlines()[2:]]
    return {name: names_in(row[2]) for row in cells for name in names_in(row[1]) or [row[1]]}


def test_every_op_and_argument_is_documented(manual):
    on_the_wire = rows(manual("api"), "| `op` | `args` |")
    over_http = rows(manual("viewer"), "| Op | Arguments")
    assert on_the_wire.keys() == REQUESTS.keys()
    for op, kind in REQUESTS.items():
        # Only daemons send an embedding, and the viewer's table says once what all queries take.
        said = on_the_wire[op] | {"embedding"}
        if op in over_http:
            said |= over_http[op] | {"limit", "as_of", "at"}
        assert set(kind.wire_fields()) - said == set(), op


def test_the_manual_names_the_long_work(manual):
    sentence = re.search(r"(?m)^(.*) are long work", manual("api"))[1]
    assert names_in(sentence) == {op for op, kind in REQUESTS.items() if kind.is_job}


def test_only_the_documented_ops_have_a_route(manual):
    methods = rows(manual("viewer"), "| Method | Ops |")
    reads = methods[" GET or POST "] | rows(manual("viewer"), "| Op | Arguments").keys()
    documented = dict.fromkeys(reads, "GET") | dict.fromkeys(methods[" POST "], "POST")
    assert {op: kind.http for op, kind in REQUESTS.items() if kind.http} == documented


def test_a_method_shows_its_requests_fields_and_help():
    parameters = inspect.signature(Client.search).parameters
    assert list(parameters)[:2] == ["self", "query"]
    assert parameters["limit"].default == 10
    assert Client.search.__doc__ == Search.__doc__


def test_a_field_for_clients_only_is_refused_on_the_wire():
    with pytest.raises(LoregraphError, match="no argument 'repo'"):
        parse_request(Search, {"query": "a", "repo": "/elsewhere"})
