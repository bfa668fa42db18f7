"""What `recall` answers with, and the filters that it shares with `search`."""

import pytest

from loregraph.clients import Client
from loregraph.events.support.errors import LoregraphError
from loregraph.projections.queries.recall.question import read_question
from support.chats import agent, chat, header, shell, user
from support.repos import HISTORY, Repo
from support.sessions import session_text

ERROR = "OSError: port 8080 is taken"
LOG = "".join(f"2026-01-02T03:04:05Z collecting module number {n}\n" for n in range(3000))


def record(lore, day, approach, outcome, branch="ci", error=ERROR):
    lore.capture(
        text=session_text(
            session_id=f"2025-06-{day:02}_10:15:00",
            timestamp=f"2025-06-{day:02}T10:15:00Z",
            context={"branch": branch, "initial_failures": [error]},
            attempts=[{"approach": approach, "outcome": outcome, "files_modified": [f"{day}.py"]}],
            final_status=outcome,
            solution_patterns=[],
        )
    )


def test_fixes_are_ranked_by_how_often_they_worked(repo, lore):
    repo.commit("Start", {f"{day}.py": "x = 1\n" for day in range(1, 8)})
    for day, outcome in enumerate(("success", "success", "success", "failure"), 1):
        record(lore, day, "Bind port zero", outcome)
    record(lore, 5, "Sleep before starting", "failure", branch="topic")
    record(lore, 6, "Pin the compiler", "success", error="KeyError: 'locale' in the catalogue")

    for text in (ERROR, "OSError: port 9191 is taken", f"{LOG}E   {ERROR}\n{LOG}exit code 1"):
        best, worst = lore.recall(text).results
        assert (best.kind, best.fix, best.count) == ("lesson", "Bind port zero", 4)
        assert best.success_rate == 0.75
        assert "Sleep before starting" in " ".join(best.failed_attempts)
        assert (worst.outcome, worst.success_rate) == ("failed", 0)

    def counts(**filters):
        return [hit.count for hit in lore.recall(ERROR, **filters).results]

    assert counts(branch="topic") == counts(since="2025-06-05") == counts(file="2.py") == [1]
    assert counts(branch="ci") == [4]
    assert counts(branch="absent") == counts(at=0) == []
    for unknown in ("ValueError: the socket is not a directory", LOG, "", "why Flatpak?", '"'):
        assert lore.recall(unknown).results == []
    assert len(lore.search("bind port", kind="lesson").results) == 4


def test_a_log_is_read_for_its_errors():
    question = read_question(f"{LOG}/srv/app/db.py:12: error: no such table: users\n{LOG}")
    assert question.gist == "/srv/app/db.py:12: error: no such table: users"
    assert question.errors == ["no such table users"]
    assert read_question("Why did the upload fail on the Mac?").errors == []


def test_filters_keep_to_a_branch_a_file_or_a_time_and_newer_things_rank_first(repo, lore):
    old = repo.commit("Warm the oven", {"a.py": "x = 1\n"}, date="2020-01-01T00:00:00Z")
    repo.commit("Tune the kettle", {"a/kettle.py": "x = 1\n"}, date="2024-01-01T00:00:00Z")
    repo.git("switch", "-c", "topic")
    repo.commit("Descale the kettle", {"ab/lime.py": "y = 1\n"}, date="2025-01-01T00:00:00Z")
    new = repo.commit("Warm the oven", {"b.py": "y = 1\n"}, date="2025-01-01T00:00:00Z")
    repo.write(f"{HISTORY}/a.md", chat("Is the kettle loud?", "No."))

    def found(**filters):
        results = lore.search("kettle", kind=("commit", "turn"), **filters).results
        return {hit.snippet.split()[0] for hit in results}

    assert found() == found(branch="topic") == {"Tune", "Descale", "Is"}
    assert found(branch="main") == {"Tune", "Is"}
    assert found(file="a") == found(file="a/kettle.py") == {"Tune"}
    assert found(file=".") == {"Tune", "Descale"}
    assert found(since="2024-06-01") == {"Descale", "Is"}
    with pytest.raises(LoregraphError, match="outside this checkout"):
        found(file="../elsewhere")

    assert [hit.commit for hit in lore.search("warm oven", kind="commit").results] == [new, old]
    for name, path in (("First", "a.py"), ("Second", "b.py")):
        lore.add(name, observation="The grill takes ten minutes to heat", about=path)
    repo.commit("Change", {"b.py": "y = 2\n"})
    for ask in (lore.search, lore.recall):
        hits = ask("grill heat minutes").results
        assert [(hit.title, hit.stale) for hit in hits] == [("First", False), ("Second", True)]


def noise(lines):
    return "\n".join(f"line {number}" for number in range(lines))


@pytest.fixture(scope="module")
def with_chats(tmp_path_factory, downloaded_model):
    """A client whose daemon has the model, and two chats."""
    folder = tmp_path_factory.mktemp("recall")
    (folder / "loregraph").mkdir()
    (folder / "loregraph/config.toml").write_text(f'model_folder = "{downloaded_model}"\n')
    repo = Repo.create(folder / "repo")
    repo.write(
        f"{HISTORY}/rounding.md",
        header()
        + user("Why do invoices get rounded at the very end and not line by line?")
        + agent(shell("cat money.py", noise(300)))
        + agent("Summing first avoids a drift of one cent, which the auditors had flagged.")
        + user("Thanks. Now rename the mascot.")
        + agent("It is called Pip now."),
    )
    error = f"{'x' * 600} accept tcp [::]:80: too many open files; EMFILE"
    load = shell("make load", f"{noise(40)}\n{error}\n{noise(40)}")
    repo.write(f"{HISTORY}/load.md", header("another") + user("Run the load test.") + agent(load))
    for number in range(30):
        repo.commit(f"Open many of the files, and close them too ({number})")
    with pytest.MonkeyPatch.context() as patch, Client(repo, timeout=60) as client:
        patch.setenv("XDG_CONFIG_HOME", str(folder))
        client.status()
        patch.undo()
        yield client
        client.daemon("stop")


def test_the_answer_is_cited_and_not_only_the_complaint(with_chats):
    hit = with_chats.recall("When do we round the amounts on an invoice, and why?").results[0]
    assert "drift of one cent" in hit.snippet
    assert hit.related[0].startswith("Asked: Why do invoices")
    lines = (with_chats.project.root / HISTORY / "rounding.md").read_text().split("\n")
    cited = lines[hit.lines[0] - 1 : hit.lines[1]]
    assert len(cited) <= 200 and "auditors" in "".join(cited) and "mascot" not in "".join(cited)


@pytest.mark.parametrize(
    "asked",
    [
        "too many open files",
        "Too Many Open Files",
        "Have we seen too many open files before?",
        'The importer dies with "too many open files" on Mondays',
        "EMFILE",
    ],
)
def test_a_phrase_in_a_tools_output_is_found_as_it_stands(with_chats, asked):
    assert "too many open files" in with_chats.recall(asked).results[0].snippet


@pytest.mark.parametrize(
    "asked",
    [
        "Why did we stop rounding invoices in Fortran?",
        "How is the cache warmed?",
        "accept too few tcp lines on Mondays",
    ],
)
def test_what_was_never_met_gets_no_answer(with_chats, asked):
    assert with_chats.recall(asked).results == []


def test_another_phrasing_finds_what_the_first_does_not(with_chats):
    asked = "What was behind the penny discrepancy?"
    assert with_chats.recall(asked).results == []
    found = with_chats.recall(asked, also=["invoice rounding drifts by a cent"])
    assert "drift of one cent" in found.results[0].snippet


def test_what_is_only_near_is_a_lead(with_chats):
    found = with_chats.recall("Which Fortran routine prints the invoices?")
    assert found.results == [] and "auditors" in found.leads[0].snippet
    assert with_chats.recall("How is the cache warmed?").leads == []


def test_by_keywords_the_cause_and_the_fix_are_picked_from_a_long_reply(repo, lore):
    cause = "The cause is that the worker reads the clock before the time zone is loaded."
    fix = "I fixed it by loading the time zone in `main` before any worker starts."
    looking = [f"Let me look at the part number {n} of the code." for n in range(40)]
    reply = "\n\n".join([*looking[:20], cause, *looking[20:], fix, "Anything else?"])
    repo.write(f"{HISTORY}/a.md", chat("The nightly digest is mailed an hour late.", reply))

    found = lore.recall("Why is the nightly digest mailed late?")
    (hit,) = found.results
    assert cause in hit.snippet and fix in hit.snippet and len(hit.snippet) <= 850
    assert "Only keywords" in found.notes[0]
    assert lore.recall("Why is the logo blurred on tablets?").results == []


def test_a_lone_commit_document_or_entity_answers_what_it_plainly_tells(repo, lore):
    guide = "# Releasing\n\nTo publish a release, tag the commit and run `make upload`.\n"
    body = "The proxy closes idle sockets after a minute, so long exports were cut off."
    repo.commit(f"Send a heartbeat during exports\n\n{body}", {"docs/releasing.md": guide})
    lore.add("Queue", observation="Jobs are queued in Postgres, because we run no broker.")

    for asked, kinds, said in (
        ("Why were long exports cut off?", ("commit", "lesson"), "idle sockets"),
        ("How do I publish a release?", ("doc",), "make upload"),
        ("Why are jobs queued in Postgres?", ("entity",), "no broker"),
    ):
        (hit,) = lore.recall(asked).results
        assert hit.kind in kinds and said in hit.snippet
    assert lore.recall("Why do we shard the orders table?").results == []
