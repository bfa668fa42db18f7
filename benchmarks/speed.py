"""loregraph's speed: beside other tools on real repositories, and alone on a large generated one.

    python benchmarks/speed.py --peers PEERS FLASK SPHINX

PEERS is a folder with one virtual environment for each peer, named after its package, and deja-vu's
program `deja`. Everything runs on scratch clones. CPU and memory are those of whole process trees,
git included.
"""

import argparse
import contextlib
import tempfile
from pathlib import Path

from harness import git, heading, report, report_under, row, scratch_repository, warm_up
from organisation import measure_organisation
from speed_parts import idling, indexing, knowledge, queries, whole_init, year
from speed_parts.agents_chats import measure_chats
from speed_parts.checkouts import measure_checkouts
from speed_parts.generated import generated_repository
from speed_parts.installed import measure_installed
from speed_parts.peers import PEERS, measure_peers
from speed_parts.tenfold import report_tenfold
from speed_parts.transcripts import measure_transcripts

PARTS = {
    "index": "the first index, beside the peers; on the generated repository, against a tenth",
    "init": "the whole of `init`, beside code-review-graph's build",
    "history": "the whole of `init` on history alone, beside `git log`",
    "queries": "search, explain and impact, and the command line",
    "busy": "the same queries during a first index",
    "commit": "from a commit or a saved edit to an answer",
    "restart": "from no daemon to an answer",
    "sharing": "a teammate's pull, and a query at an old position",
    "idle": "ten repositories at rest, and their waking; the other parts run meanwhile",
    "org": "`recall --org` over many repositories; needs --org and nats-server",
    "checkouts": "memory and the store after many checkouts across the history",
    "year": "a year of daily use, by quarter and beside a fresh index",
    "chats": "`init` on the chats of `--chats`, and their store, beside deja-vu",
    "transcripts": "ten times the transcripts",
    "entities": "an import of many entities, and a write after it",
    "installed": "the size of an installation",
}
_NEED_AN_INDEX = {"index", "queries", "commit", "restart", "sharing"}
_COMMITS_PER_FILE = 12.5


class Run:
    def __init__(self, options: argparse.Namespace, kept: contextlib.ExitStack) -> None:
        self._options, self._kept = options, kept
        self._parts = set(options.only or PARTS) - set(options.skip)
        self._peers = (options.peer or list(PEERS)) if options.peers else []
        self._idlers: list[idling.Idler | idling.TenRepositories] = []
        self._commit_s: dict[str, dict[str, float]] = {}

    def all(self) -> None:
        options = self._options
        # These and the largest go first, so that their idle time passes during the rest.
        if "idle" in self._parts and options.repositories:
            self._idlers.append(
                idling.TenRepositories(options.repositories, options.idle, self._kept)
            )
        if options.commits and self._parts & {*_NEED_AN_INDEX, "busy"} - {"sharing"}:
            self._generated()
        for source in options.repositories:
            self._given(source)
            if "checkouts" in self._parts:
                measure_checkouts(source, options.checkouts)
            if "year" in self._parts:
                year.measure_year(source, options.days, options.seed)
        if "chats" in self._parts and options.chats:
            deja = options.peers and options.peers.resolve() / "deja"
            measure_chats(*options.chats, deja, options.rounds)
        if self._parts & {"transcripts", "entities"}:
            heading("Generated chats and knowledge")
        if "transcripts" in self._parts:
            measure_transcripts(options.transcripts)
        if "entities" in self._parts:
            knowledge.measure_entities(options.entities, options.rounds)
        if "org" in self._parts and options.org:
            measure_organisation(*options.org, options.served)
        if "installed" in self._parts:
            measure_installed(options.peers)
        self._conclude()

    def _generated(self) -> None:
        folder = self._options.keep or Path(self._kept.enter_context(tempfile.TemporaryDirectory()))
        commits = self._options.commits
        large, small = (
            generated_repository(folder, count, round(count / _COMMITS_PER_FILE))
            for count in (commits, commits // 10)
        )
        index, _ = self._alone("generated", large, is_generated=True)
        if "index" in self._parts:
            with scratch_repository(small) as clone:
                tenth = indexing.first_index(clone)
            fewer = "a tenth of the commits and files"
            report_tenfold("Code and all history", index.answerable, fewer, tenth.answerable)
            report_tenfold("The whole of `init`", index.whole, fewer, tenth.whole)

    def _given(self, source: Path) -> None:
        index, update_s = self._alone(source.resolve().name, source, is_generated=False)
        if "history" in self._parts:
            whole_init.measure_history(source, self._options.rounds)
        if "init" in self._parts and self._options.peers:
            whole_init.measure_beside_peer(source, self._options.peers, self._options.rounds)
        if "index" in self._parts:
            measure_peers(source, self._options.peers, self._peers, index, update_s)

    def _alone(
        self, name: str, source: Path, *, is_generated: bool
    ) -> tuple[indexing.FirstIndex | None, float | None]:
        """The first index, and the time from a commit to `explain`, if they were measured."""
        parts, options, index = self._parts, self._options, None
        with contextlib.ExitStack() as stack:
            clone = stack.enter_context(scratch_repository(source))
            commits = int(git(clone, "rev-list", "--all", "--count"))
            files = len(git(clone, "ls-files").splitlines())
            heading(f"{name}: {commits:,} commits, {files:,} files")
            asked = queries.draw_queries(clone, options.queries, options.seed)
            lore = stack.enter_context(indexing.client(clone))
            if parts & _NEED_AN_INDEX:
                index = indexing.first_index(clone)
                row("First index: code and all history answerable", str(index.answerable))
                row("First index: the whole of `init`", str(index.whole))
                row("Embedding model", indexing.await_idle(lore).model.state)
            if "queries" in parts:
                queries.measure_idle(lore, asked, 0.025 if is_generated else 0.01)
                queries.measure_command_line(clone, asked, 4 * options.rounds)
            if "restart" in parts:
                indexing.measure_restart(lore, options.rounds, 1.5 if is_generated else 1)
            if "commit" in parts:
                self._commit_s[name] = indexing.change_to_answer_s(lore, options.rounds)
                for measure, span_s in self._commit_s[name].items():
                    report_under(measure, span_s, 0.2)
            if "sharing" in parts and not is_generated:
                knowledge.measure_past(lore, options.rounds)
                knowledge.measure_pull(lore, options.rounds)
            if "idle" in parts and is_generated and index:
                self._idlers.append(idling.Idler.of(name, lore, options.idle))
                self._kept.push(stack.pop_all())
        if "busy" in parts:
            with scratch_repository(source) as clone:
                queries.measure_busy(clone, asked)
        return index, self._commit_s.get(name, {}).get("Commit to `explain`")

    def _conclude(self) -> None:
        generated = self._commit_s.pop("generated", None)
        if generated and self._commit_s:
            heading(f"At {self._options.commits:,} commits")
            for name, spans in self._commit_s.items():
                for measure, span_s in spans.items():
                    report(measure, generated[measure], name, span_s, 1)
        if self._idlers:
            heading("At rest")
        for idler in self._idlers:
            idler.report()
        if "index" in self._parts:
            print(f"\n- loregraph's {indexing.WORK}")
            for name in self._peers:
                print(f"- `{PEERS[name].index}` {PEERS[name].work}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="parts:\n" + "\n".join(f"  {name:13}{about}" for name, about in PARTS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("repositories", nargs="*", type=Path, metavar="REPO", help="with Python code")
    add("--peers", type=Path, metavar="DIR", help="without it, no peer runs")
    add("--peer", choices=PEERS, action="append", help="only this one; may be repeated")
    add("--only", choices=PARTS, action="append", metavar="PART", help="may be repeated")
    add("--skip", choices=PARTS, action="append", metavar="PART", default=[])
    add("--keep", type=Path, metavar="DIR", help="where generated repositories are kept")
    add("--commits", type=int, default=250_000, help="of the generated repository; 0 for none")
    add("--checkouts", type=int, default=60, help="at least 4")
    add("--days", type=int, default=year.DAYS, help="working days of the year; at least 4")
    add("--chats", type=Path, nargs=2, metavar=("CLONE", "QUESTIONS"), help="as for recall.py")
    add("--transcripts", type=int, default=1000)
    add("--entities", type=int, default=100_000)
    add("--queries", type=int, default=200, help="for each verb")
    add("--seed", type=int, default=1, help="of the queries")
    add("--rounds", type=int, default=3)
    add("--idle", type=float, default=idling.SPAN_S, help="the span, in seconds")
    add("--org", type=Path, nargs=2, metavar=("CHATS", "QUESTIONS"), help="as for organisation.py")
    add("--served", type=int, default=50, help="how many repositories --org asks")
    options = parser.parse_args()
    warm_up()
    with contextlib.ExitStack() as kept:
        Run(options, kept).all()


if __name__ == "__main__":
    main()
