import pytest

from loregraph.projections.queries.locate.task import Place, Task
from support.shops import served_shop
from support.watching import wait_until

GATE = """def open_gate(code):
    return check(code)


def check(code):
    if code < 0:
        raise ValueError(f"the turnstile {code} refuses every negative ticket")


class Keeper:
    def greet(self):
        return 1

    def leave(self):
        return 2
"""
FILES = {
    "shop/gate.py": GATE,
    "shop/utils.py": "def helper():\n    return 1\n",
    "shop/door.py": "class Porter:\n    def leave(self):\n        return 3\n",
    "web/src/menu.ts": "export function fold() {}\n\nexport function unfold() {}\n",
}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    with served_shop(tmp_path_factory.mktemp("shop")) as (repo, lore):
        repo.commit("more", FILES)
        lore.update()
        yield repo, lore


def test_locate_ranks_by_words_names_and_like_commits(shop):
    repo, lore = shop
    first = lore.locate("the wholesale discount is applied twice").results[0]
    assert (first.path, "wholesale" in first.snippet) == ("shop/prices.py", True)
    first = lore.locate("`ring_up` should print a receipt").results[0]
    assert (first.path, first.lines) == ("shop/till.py", (4, 5))
    assert "defines ring_up" in first.snippet
    reasons = {hit.path: hit.snippet for hit in lore.locate("next year's rates").results}
    assert "changed in “new rates" in reasons["shop/prices.py"]
    assert lore.locate("zeppelin").results == lore.locate("").results == []
    assert "shop/till.py  ring_up 4-5" in repo.cli("locate", "ring", "up").stdout


@pytest.mark.parametrize(
    ("body", "wanted"),
    [
        # The lines are another version's.
        ('File "C:\\site-packages\\shop\\gate.py", line 2, in check', "shop/gate.py:5 check"),
        ("    at unfold (/app/node_modules/web/dist/menu.js:90:3)", "web/src/menu.ts:3 unfold"),
        ("See https://example.com/o/r/blob/main/shop/gate.py#L12", "shop/gate.py:11 Keeper.greet"),
        ("ValueError: the turnstile -4 refuses every negative ticket", "shop/gate.py:5 check"),
        ("```\nKeeper.leave()\n```", "shop/gate.py:14 Keeper.leave"),
        ("It is `shop.door.Porter.leave`.", "shop/door.py:2 Porter.leave"),
        ("<!-- wholesale discount -->\n### Basket checkout\nopen_gate", "shop/gate.py:1 open_gate"),
        (" ".join(f"word{n}" for n in range(300)) + " open_gate", "shop/gate.py:1 open_gate"),
    ],
    ids=lambda value: value[:20],
)
def test_what_an_issue_holds_leads_to_the_function(shop, body, wanted):
    first = shop[1].locate(f"It crashes\r\n\r\n{body}").results[0]
    assert f"{first.path}:{first.symbols[0].lines[0]} {first.symbols[0].name}" == wanted


def test_a_frame_of_another_library_is_not_ours(shop):
    trace = 'It crashes\nFile "/env/site-packages/other/utils.py", line 2, in wrap'
    assert shop[1].locate(trace).results == []


@pytest.mark.parametrize(
    ("line", "path", "number", "function"),
    [
        ('  File "/a/b.py", line 3, in run', "/a/b.py", 3, "run"),
        ("a/b.py:3: in run", "a/b.py", 3, "run"),
        ("~/a/b.py in run(self, x)", "/a/b.py", None, "run"),
        ("    at async Job.run (/a/b.js:3:14)", "/a/b.js", 3, "run"),
        ("run@http://localhost/a/b.vue?t=17:3:14", "//localhost/a/b.vue", 3, ""),
        ("\tat org.a.Job.run(Job.java:3)", "org/a/Job.java", 3, "run"),
        ("   at A.Job.Run(Int32 x) in C:\\a\\Job.cs:line 3", "/a/Job.cs", 3, "Run"),
        ("\t/go/src/a/b.go:3 +0x1d", "/go/src/a/b.go", 3, ""),
        ("thread 'main' panicked at src/b.rs:3:5:", "src/b.rs", 3, ""),
        ("\tfrom /a/b.rb:3:in 'Job#run'", "/a/b.rb", 3, "run"),
        ("#0 /a/b.php(3): Job->run()", "/a/b.php", 3, ""),
    ],
)
def test_the_frames_of_each_language_are_read(line, path, number, function):
    frames = [place for place in Task(f"Crash\n{line}").places if place.is_frame]
    assert frames == [Place(path, number, function, True)]


def test_meaning_decides_between_files_with_the_same_words(with_model, repo, lore):
    docs = {"a": "Refresh the invoice's sum.", "b": "Refresh the photograph's thumbnail."}
    repo.commit("start", {f"{n}.py": f'def run():\n    """{doc}"""\n' for n, doc in docs.items()})
    lore.update()
    wait_until(lambda: lore.locate("refresh a picture").results[0].path == "b.py")
    assert lore.locate("refresh a bill").results[0].path == "a.py"


def test_a_form_is_not_the_title():
    form = "\ufeff<!-- Thanks! -->\n### Describe the bug\n- [x] I did\nTotals are off\nshop: 1.2.3"
    assert Task(form).gist.strip() == Task(form).title == "Totals are off"
    assert Task("# Totals are off\nBy a cent.").title == "# Totals are off"
    assert Task("upgrade to 3.2\n\nIt is due.").title == "upgrade to 3.2"
