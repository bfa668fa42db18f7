"""A folder's name alone does not make it vendored."""

import pytest

from loregraph.events.support.errors import LoregraphError
from loregraph.events.types.observed import PathChange
from loregraph.projections.code import vendoring

USES_OURS = "from shop.fees import fee\n\ndef pay():\n    return fee()\n"
PLAIN = "import os\n\ndef pay():\n    return %d\n"


def test_what_the_project_works_on_or_builds_into_itself_is_read(repo, lore):
    def left_out():
        return {problem.path for problem in lore.update().problems}

    files = {
        "shop/fees.py": "def fee(): ...\n",
        "shop/vendor/views.py": USES_OURS,
        "shop/vendor/node_modules/a/a.js": "function a() {}\n",
        "cluster/pods/list.py": PLAIN % 0,
        "ios/Pods/Manifest.lock": "",
        "go/vendor/modules.txt": "",
        "go/vendor/x/a.py": USES_OURS,
        "third_party/lib/LICENSE": "Theirs.\n",
        "third_party/lib/a.py": PLAIN % 1,
        "vendor/rates.py": PLAIN % 2,
    }
    repo.commit("Start", files)
    theirs = {"shop/vendor/node_modules", "ios/Pods", "go/vendor", "third_party"}
    assert left_out() == {*theirs, "vendor"}
    assert [caller.path for caller in lore.explain("fee").callers] == ["shop/vendor/views.py"]
    edited = ("vendor/rates.py", "third_party/lib/a.py", "go/vendor/x/a.py")
    repo.commit("Change", dict.fromkeys(edited, PLAIN % 3))
    assert left_out() == theirs
    assert lore.explain("vendor/rates.py:pay").node.path == "vendor/rates.py"
    with pytest.raises(LoregraphError):
        lore.explain("vendor/rates.py:pay", as_of="HEAD~")


@pytest.mark.parametrize(
    ("commits", "is_own"),
    [
        (["M:vendor/a.py", "M:vendor/a.py M:vendor/list.txt M:CHANGES.txt"], False),
        (["M:vendor/a.py M:b.py", "M:vendor/a.py"], False),
        (["M:vendor/a.py M:b.py"] * 2, True),
    ],
)
def test_a_licensed_library_is_own_once_it_changes_with_the_project(commits, is_own):
    history = [
        [PathChange(*change.split(":")) for change in commit.split()]
        for commit in ("A:vendor/a.py A:vendor/LICENSE", *commits)
    ]
    assert vendoring.is_worked_on("vendor", ["vendor/LICENSE", "vendor/a.py"], history) is is_own


@pytest.mark.parametrize(
    ("text", "is_own"),
    [
        ('import {\n  fee,\n} from "@/billing/fees";', True),
        ("const fees = require('../billing')", True),
        ('import (\n\t"x.org/shop/billing"\n)', True),
        ("use crate::billing::fee;", True),
        ("import org.shop.billing.Fee;", True),
        ('import { billing } from "left-pad";', False),
        ("from .util import x  \n# billing", False),
    ],
)
def test_an_import_of_a_neighbour_shows_whose_code_it_is(text, is_own):
    paths = ["src/billing/a.ts", "src/util.ts", "src/vendor/util.ts"]
    assert vendoring.builds_on(vendoring.names_around("src/vendor", paths), [text]) is is_own
