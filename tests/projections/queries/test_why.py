import pytest

from loregraph.events.support.errors import LoregraphError
from support import chats
from support.repos import HISTORY
from support.shops import names

RETRY = "    attempts = retry_upload(bucket, 'three times', backoff=2)"
SOURCE = "def upload(bucket):\n    prepare_the_bucket(bucket)\n{}\n    return attempts\n"
PADDING = "".join(f"\n\ndef helper_number_{n}():\n    return {n}\n" for n in range(10))


def editing(path, line):
    return chats.edit(path).replace("</details>", f"\n```diff\n+{line}\n```\n</details>")


@pytest.fixture
def uploader(repo):
    repo.commit(
        "start",
        {"net.py": SOURCE.format("    attempts = 0") + PADDING},
        date="2026-02-01T10:00:00Z",
    )
    message = "retry uploads\n\nThe store drops idle connections."
    repo.commit(message, {"net.py": SOURCE.format(RETRY) + PADDING}, date="2026-03-01T11:00:00Z")
    return repo


def test_a_line_leads_to_its_commit_past_a_reformat_and_a_move(uploader, lore):
    wrapped = '    attempts = retry_upload(\n        bucket, "three times", backoff=2\n    )'
    uploader.commit("apply the formatter", {"net.py": SOURCE.format(wrapped) + PADDING})
    uploader.commit("move", {"net.py": None, "src/né t.py": SOURCE.format(wrapped) + PADDING})
    [hit] = lore.why("src/né t.py:4").results
    assert (hit.title, hit.snippet) == (
        "retry uploads",
        "Wrote line 4. The store drops idle connections.",
    )
    assert names(lore.why("upload").results) == ["start", "retry uploads"]
    assert names(lore.why("net.py:3", as_of="HEAD~3").results) == ["start"]


def test_changing_a_number_is_no_reformat(uploader, lore):
    uploader.commit("wait longer", {"net.py": SOURCE.format(RETRY.replace("=2", "=20")) + PADDING})
    assert names(lore.why("net.py:3").results) == ["wait longer"]


def test_a_line_leads_to_the_chat_that_wrote_it_and_to_decisions(uploader, lore):
    asked = "uploads keep failing at night, please make them sturdier"
    uploader.write(
        f"{HISTORY}/a.md",
        chats.chat(asked, "Retry?", "yes", editing("/home/dev/shop/net.py", RETRY)),
    )
    for name, path, time in (
        ("other-file", "old.py", "2026-03-01"),
        ("too-late", "net.py", "2026-04-01"),
    ):
        text = chats.header(name) + chats.agent(editing(path, RETRY), f"{time} 10:30:00Z")
        uploader.write(f"{HISTORY}/{name}.md", text)
    lore.add("Retry three times", about="net.py:upload")
    results = lore.why("net.py:3").results
    assert [(hit.kind, hit.path) for hit in results] == [
        *(("entity", None), ("commit", None)),
        *[("turn", f"{HISTORY}/a.md")] * 2,
    ]
    assert (results[2].snippet, results[3].evidence[1].commit) == (asked, results[1].commit)


def test_of_edits_that_show_no_text_the_talk_picks_one_and_gives_its_reason(uploader, lore):
    reason = "The store drops idle connections, so retry with a backoff."
    turns = [
        *(chats.user("make the uploads sturdier at night"), chats.agent("First tidy the helpers.")),
        *(chats.agent(chats.edit("/dev/shop/net.py")), chats.agent(reason)),
        chats.agent(chats.edit("/dev/shop/net.py"), "2026-03-01 10:50:00Z"),
    ]
    lines = uploader.write(f"{HISTORY}/a.md", chats.header() + "".join(turns)).read_text()
    lore.add("Cites it", observation=f"Settled in {uploader.git('rev-parse', '--short', 'HEAD')}.")
    lore.add("Cites another", observation=f"Began in {uploader.git('rev-parse', 'HEAD~')}.")
    lore.update()
    decision, _, request, edit = lore.why("net.py:3").results
    assert (decision.title, request.snippet) == ("Cites it", "make the uploads sturdier at night")
    assert edit.snippet == f"“{reason}” It edited this file for that commit."
    assert (edit.id, edit.link_confidence) == (f"turn:{chats.SESSION}:5", 0.75)
    assert lines.split("\n")[edit.evidence[1].lines[0] - 1] == reason
    assert names(lore.why("net.py:3", as_of="HEAD~").results) == ["start"]


def test_an_edit_is_not_behind_a_line_that_its_chat_had_read_before(uploader, lore):
    reading = (
        '<tool-use data-tool-type="read" data-tool-name="Read"><details>\n'
        f"<summary>Tool use: **Read** `net.py`</summary>\n\n```\n3→{RETRY}\n```\n"
        "</details></tool-use>"
    )
    turns = [chats.agent(text, "2026-03-01 10:50:00Z") for text in (reading, chats.edit("net.py"))]
    for kept, kinds in ((turns[1:], ["commit", "turn"]), (turns, ["commit"])):
        uploader.write(f"{HISTORY}/a.md", chats.header() + "".join(kept))
        lore.update()
        assert [hit.kind for hit in lore.why("net.py:3").results] == kinds


def test_a_short_line_is_followed_into_another_file_and_past_listed_commits(uploader, lore):
    uploader.commit("split", {"net.py": PADDING, "upload.py": SOURCE.format(RETRY)})
    assert names(lore.why("upload.py:4").results) == ["start"]
    renamed = SOURCE.format(RETRY.replace("backoff", "back_off"))
    sha = uploader.commit("apply the linter", {"upload.py": renamed})
    assert names(lore.why("upload.py:3").results) == ["apply the linter"]
    listed = f"\ufeff{sha.upper()} # lint\r\nnot a commit\r\n"
    uploader.commit("list it", {".git-blame-ignore-revs": listed})
    assert names(lore.why("upload.py:3").results) == ["retry uploads"]


def test_a_line_that_is_not_committed_leads_to_the_edit_that_shows_it(uploader, lore):
    line = "UPLOAD_PATIENCE_SECONDS = 30"
    uploader.write(f"{HISTORY}/a.md", chats.chat("wait longer", editing("net.py", line)))
    uploader.write("net.py", f"{line}\n{SOURCE.format(RETRY)}")
    said = [(hit.snippet, hit.link_confidence) for hit in lore.why("net.py:1").results]
    assert said == [("wait longer", None), ("Its edit added this line.", None)]


def test_what_is_not_committed_says_so(uploader, lore):
    uploader.write("net.py", "UNSAVED = 1\n" + SOURCE.format(RETRY))
    uploader.write("new.py", "x = 1\n")
    for target in ("net.py:1", "new.py"):
        answer = lore.why(target)
        assert (answer.results, answer.notes) == ([], ["It is not committed yet."])
    assert names(lore.why("net.py:4").results) == ["retry uploads"]
    assert uploader.json("why", ".", status=2)["error"]["code"] == "bad_request"


def test_a_range_of_lines_in_each_spelling(uploader, lore):
    lore.add("Helpers stay", about="net.py:helper_number_0")
    for lines in (":3-4", "#L3-L4", ":3,4", ":3\u20134", ":L3-4", "#L3C5-L4C2", ":4-3"):
        hits = lore.why(f"net.py{lines}").results
        assert [hit.snippet[:12] for hit in hits] == ["Wrote line 3", "Wrote line 4"], lines
    for line in ("#L3", ":3:17"):
        assert names(lore.why(f"net.py{line}").results) == ["retry uploads"]
    assert names(lore.why("net.py:3-999").results) == ["Helpers stay", "start", "retry uploads"]
    with pytest.raises(LoregraphError, match="has lines 1 to 44"):
        lore.why("net.py:45-50")


def test_all_that_a_branch_and_its_uncommitted_edits_remove(uploader, lore):
    kept = "def fee(order):\n    if order:\n        return order.weight * RATE_PER_KILO\n"
    uploader.commit("add fees", {"fees.py": kept, "logo.png": b"\0\1", "empty.py": ""})
    uploader.commit("cap fees", {"fees.py": kept + "CAP = 90\n"})
    uploader.commit("add the old api", {"old/api.py": "def serve():\n    return 1\n"})
    lore.add("Keep serving", about="old/api.py:serve")
    lore.add("Helpers stay", about="net.py:helper_number_0")
    uploader.commit("decide")
    uploader.git("switch", "-c", "topic")
    assert lore.why(base="main").results == []
    gone = dict.fromkeys(("fees.py", "old/api.py", "logo.png", "empty.py"))
    uploader.commit("tidy", {**gone, "post/fees.py": kept})
    uploader.write("net.py", "import os\n" + SOURCE.format("    attempts = 1") + PADDING)

    answer = lore.why(base="main")
    assert names(answer.results) == ["Keep serving", "add the old api", "cap fees", "retry uploads"]
    assert [(e.path, e.lines) for e in answer.results[3].evidence[1:]] == [("net.py", (3, 3))]
    assert "4 lines of 3 files" in answer.notes[0]
    assert answer.notes[1].endswith(": logo.png.")
    assert names(lore.why(base="HEAD").results) == ["retry uploads"]
    assert names(lore.why("old", base="main").results) == ["Keep serving", "add the old api"]
    for name in ("fees.py", "post/fees.py"):
        assert names(lore.why(name, base="main").results) == ["cap fees"]
    for refusal, asked in {
        "Name a file": {},
        "no revision": {"base": "nowhere"},
        "no file": {"base": "main", "target": "typo.py"},
        "file or folder": {"base": "main", "target": "net.py:3"},
        "no --at": {"base": "main", "as_of": "HEAD"},
    }.items():
        with pytest.raises(LoregraphError, match=refusal):
            lore.why(**asked)
