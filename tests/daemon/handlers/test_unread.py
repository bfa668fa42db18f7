"""No answer says "none" of a symbol that code which was not understood may use."""

import pytest

from loregraph.clients import Client
from loregraph.clients.present import markdown
from loregraph.clients.present.catalog import page_for
from loregraph.events.requests.code import Ask, Explain
from support.repos import Repo

FILES = {
    "web/money.ts": "".join(
        f"export function {name}() {{}}\n"
        for name in ("formatPrice", "round", "floor", "neverUsed", "join", "spread", "rate")
    ),
    "web/badge.ts": "export default function draw() {}\n",
    "web/auto.ts": "formatPrice()\n",
    "web/aliased.ts": "import { round as r } from '~/lost/money'\nimport b from '~/badge'\n",
    "web/barrel.ts": "export * from '#generated'\n",
    "web/behind.ts": "import { floor } from './barrel'\nfloor()\n",
    "web/given.ts": "export function run(kit) { const { spread } = kit; spread() }\n",
    "web/idle.ts": "import { join } from 'node:path'\n// neverUsed()\njoin('neverUsed')\n"
    "function own(neverUsed) { return neverUsed() }\n",
    "web/package.json": '{"dependencies": {"kit": "^1.0.0"}}',
    "web/theirs.ts": "import { neverUsed } from 'kit/tools'\nneverUsed()\n",
    "web/page.hbs": "{{rate 3}}\n",
    "web/store.ts": "export interface Store { flush(): void }\n"
    "export class Disk { flush() {} }\nexport function end(store: Store) { store.flush() }\n",
    "till/drawer.py": "class Drawer:\n    def __init__(self): ...\n    def close(self): ...\n"
    "    def count(self): ...\n    @property\n    def float(self): ...\n"
    "def filter(): ...\ndef neverUsed(): ...\n",
    "till/shift.py": "from till.drawer import Drawer\nDrawer().count()\nfilter(None, [])\n",
    "till/night.py": "def lock(thing):\n    thing.close()\n    thing.count()\n    thing.float\n",
    "ios/Tray.swift": "struct Tray {}\nstruct IdleTray {}\nlet tray = Tray(size: 1)\n",
    "ios/More.swift": "extension Tray { init(size: Int) {} }\n",
    "ios/CMakeLists.txt": "add_library(Tray IdleTray.swift)\n",
    "ios/Pick.swift": "func pick(a: Int) {}\nfunc pick(b: Int) {}\n",
    "ios/Use.swift": "func use() { pick(b: 1) }\n",
    "src/lib.rs": "pub struct Bag;\nimpl Bag { pub fn weight(&self) {} }\n",
    "src/main.rs": 'fn show(bag: Other) { println!("{}", bag.weight()); }\n',
}


@pytest.fixture(scope="module")
def asked(tmp_path_factory):
    repo = Repo.create(tmp_path_factory.mktemp("unread") / "repo")
    repo.commit("Start", FILES)
    with Client(repo, timeout=60) as client:
        client.update()
        yield client
        client.daemon("stop")


@pytest.mark.parametrize(
    ("symbol", "path", "why"),
    [
        ("web/money.ts:formatPrice", "web/auto.ts", "line 1 has the name formatPrice"),
        ("web/money.ts:round", "web/aliased.ts", "from ~/lost/money"),
        ("web/badge.ts:draw", "web/aliased.ts", "imports ~/badge"),
        ("web/money.ts:floor", "web/behind.ts", "could not be followed"),
        ("web/money.ts:spread", "web/given.ts", "uses spread"),
        ("web/money.ts:rate", "web/page.hbs", "does not parse its language"),
        ("web/store.ts:Disk.flush", "web/store.ts", "calls Store.flush"),
        ("till/drawer.py:Drawer.close", "till/night.py", "line 2 calls close on a value"),
        ("till/drawer.py:Drawer.float", "till/night.py", "line 4 uses float"),
        ("ios/Pick.swift:pick#2", "ios/Use.swift", "calls pick, which"),
        ("src/lib.rs:Bag.weight", "src/main.rs", "uses weight"),
    ],
)
def test_a_user_with_no_edge_is_named(asked, symbol, path, why):
    answers = [asked.explain(symbol), asked.ask(f"who calls {symbol}")]
    assert answers[0].callers == []
    if not symbol.startswith(path):
        answers += [asked.impact(symbol), asked.review(symbol)]
        assert "low" not in (answers[2].risk, answers[3].risk)
    for answer in answers:
        assert [(one.path, why in one.message) for one in answer.unread] == [(path, True)]


@pytest.mark.parametrize(
    "symbol",
    [
        "web/money.ts:neverUsed",
        "web/money.ts:join",
        "ios/Tray.swift:IdleTray",
        "till/drawer.py:filter",
        "till/drawer.py:neverUsed",
        "till/drawer.py:Drawer.count",
    ],
)
def test_what_is_unused_or_understood_raises_no_doubt(asked, symbol):
    assert asked.explain(symbol).unread == asked.impact(symbol).unread == []


def test_a_constructor_is_called_where_its_class_is(asked):
    callers = asked.explain("till/drawer.py:Drawer.__init__").callers
    assert [hit.path for hit in callers] == ["till/shift.py"]
    assert [hit.path for hit in asked.explain("Tray.init").callers] == ["ios/Tray.swift"]


def test_a_file_may_be_imported_by_an_import_that_was_not_found(asked):
    assert [one.path for one in asked.ask("who imports web/badge.ts").unread] == ["web/aliased.ts"]
    assert asked.ask("what does web/badge.ts import").unread == []


def test_the_pages_do_not_say_none(asked):
    for request in (Explain("formatPrice"), Ask("who calls formatPrice")):
        page = markdown.draw(page_for(request, asked.call(request)))
        assert "not known" in page and "web/auto.ts" in page
        assert not any(text in page for text in ("No caller", "none found", "Nothing matches"))
    request = Explain("web/money.ts:neverUsed")
    assert "No caller was found" in markdown.draw(page_for(request, asked.call(request)))
