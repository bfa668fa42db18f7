"""Replays chats in their order through the hooks: how often they speak, and how soon.

    python benchmarks/hooks.py CLONE SET.json [--said FILE] [--setting LINE]...

A chat is replayed on the default branch as it then was, with the chats that had ended before it
began. `--said` gets 40 random things that were said, each with its moment, for a judge to read.
"""

import argparse
import json
import random
import statistics
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from harness import LOREGRAPH, Corpus, chats_of, corpus_of, git, machine, seconds

from loregraph.clients.hooks.context import words_for
from loregraph.daemon.analysers.lessons.steps import FileEdit, Ran, Said, steps_of
from loregraph.daemon.formats.chats import specstory
from loregraph.daemon.formats.chats.base import KnownChat, ParsedChat
from loregraph.daemon.formats.chats.table import agent_format
from loregraph.events.requests.lessons import Remind
from loregraph.projections.text.paths import PathResolver

DRAWN = 40
TIMED_SHARE = 0.04
Chat = tuple[str, str, bytes]


@dataclass
class Moment:
    chat: str
    line: int
    request: Remind
    task: str
    """The person's last message."""
    shown: str
    """The prompt, the edit, or the command with its output."""
    later: str
    """What the agent said and did next."""

    def for_judge(self, said: str) -> dict:
        about = {"chat": self.chat, "line": self.line, "moment": self.request.moment}
        return about | {"task": self.task, "now": self.shown, "said": said, "later": self.later}


def parsed(name: str, form: str, content: bytes) -> ParsedChat:
    parse = specstory.parse_file if form == "specstory" else agent_format(form).parse
    return parse(content, KnownChat(name))


def replay(corpus: Corpus, clone: Path, chats: list[Chat]) -> Iterator[Moment]:
    """The repository and the memory are as they were when each moment is given."""
    root, lore = corpus.lore.project.root, corpus.lore
    objects = git(clone, "rev-parse", "--path-format=absolute", "--git-path", "objects")
    (root / ".git/objects/info/alternates").write_text(objects)
    # A copy of a repository may lack its largest files, as a partial clone does.
    if "?" in git(clone, "rev-list", "--objects", "--quiet", "--missing=print", "HEAD"):
        git(root, "config", "remote.origin.promisor", "true")
        (root / ".git/objects/pack/none.promisor").touch()
    # The committed copies of the chats may hold what was said later.
    (root / ".data").mkdir()
    (root / ".data/loregraph.toml").write_text('exclude = ["/.specstory/"]')
    read = {chat[0]: parsed(*chat) for chat in chats}
    times = {name: [t.time_ms for t in one.turns if t.time_ms] for name, one in read.items()}
    spans = {name: (min(its), max(its)) for name, its in times.items() if its}
    waiting = sorted((chat for chat in chats if chat[0] in spans), key=lambda c: spans[c[0]])
    for name, _, content in list(waiting):
        began_ms = spans[name][0]
        before = f"--before={began_ms // 1000}"
        if commit := git(clone, "rev-list", "-1", "--first-parent", before, "HEAD"):
            _check_out(root, commit)
        for ended in [chat for chat in waiting if spans[chat[0]][1] < began_ms]:
            corpus.place(
                f"replayed/.specstory/history/{ended[0]}" if ended[1] == "specstory" else ended[0],
                *ended[1:],
            )
            waiting.remove(ended)
        lore.prune(dry_run=True)  # It waits for every source, and analyses nothing.
        while lore.status().pending.get("embeddings"):
            time.sleep(0.2)
        yield from _moments(root, name, read[name], content.split(b"\n"))


def _check_out(root: Path, commit: str) -> None:
    without_fetching = ["git", "-C", root, "-c", "remote.origin.promisor=false"]
    git(root, "read-tree", commit)
    git(root, "update-ref", "HEAD", commit)
    git(root, "clean", "-fdq", "-e", "replayed", "-e", ".data")
    subprocess.run([*without_fetching, "checkout-index", "-afu"], capture_output=True)


def _moments(root: Path, name: str, chat: ParsedChat, lines: list[bytes]) -> Iterator[Moment]:
    steps = list(steps_of(((str(n), turn.event) for n, turn in enumerate(chat.turns)), 0))
    resolver = PathResolver(set(git(root, "ls-files", "-z").split("\0")))
    session, task = chat.session or name, ""
    for number, step in enumerate(steps):
        turn = chat.turns[step.where.index]
        if isinstance(step, Said) and step.by_person:
            request, shown = Remind("prompt", session, step.text), step.text
        elif isinstance(step, FileEdit) and step.paths:
            paths = [resolver.resolve(path, "") or path for path in step.paths]
            diff = next(b.text for b in turn.event.blocks if b.text.startswith(step.call))
            old, new = (
                "\n".join(line[1:] for line in diff.split("\n") if line[:1] in (sign, " "))
                for sign in "-+"
            )
            _restore(root, paths[0], lines[turn.last_line - 1])
            request, shown = Remind("edit", session, old, paths=paths, written=new), step.call
        elif isinstance(step, Ran):
            output = "\n".join(b.text for b in turn.event.blocks if b.kind == "output")
            command = step.run.script or next(iter(turn.event.commands), "")
            failed = output.startswith("Exit code ") or None
            request = Remind("command", session, output, command, failed=failed)
            shown = "\n".join([f"$ {command[:300]}", *step.run.errors, "…", output[-700:]])
        else:
            continue
        later = "\n".join(map(_told, steps[number + 1 : number + 12]))
        yield Moment(name, turn.first_line, request, task[:400], shown[:1500], later[:1500])
        task = step.text if request.moment == "prompt" else task


def _told(step: object) -> str:
    match step:
        case Said():
            return f"{'User' if step.by_person else 'Agent'}: {step.text[:500]}"
        case Ran():
            return f"$ {step.run.command[:120]} {' '.join(step.run.errors[:1])[:120]}"
        case FileEdit():
            return f"Edits {', '.join(Path(path).name for path in step.paths)}"
    return ""


def _restore(root: Path, path: str, line: bytes) -> None:
    """Claude Code records the file as it was before an edit."""
    if b'"originalFile"' not in line:
        return
    result = json.loads(line).get("toolUseResult", {})
    if not Path(path).is_absolute() and (root / path).is_file() and result.get("originalFile"):
        (root / path).write_text(result["originalFile"], errors="replace")


def hook_seconds(root: Path, request: Remind) -> float:
    """As Claude Code runs it, in a session of its own."""
    given = {"session_id": request.session, "agent_id": "timed", "cwd": str(root)}
    if request.moment == "prompt":
        given |= {"hook_event_name": "UserPromptSubmit", "prompt": request.text}
    elif request.moment == "edit":
        edit = {"file_path": str(root / request.paths[0]), "old_string": request.text}
        edit["new_string"] = request.written
        given |= {"hook_event_name": "PreToolUse", "tool_name": "Edit", "tool_input": edit}
    else:
        given |= {"hook_event_name": "PostToolUseFailure" if request.failed else "PostToolUse"}
        given |= {"tool_input": {"command": request.command}, "error": request.text}
        given |= {"tool_response": {"stdout": request.text, "interrupted": False}}
    command, text = [LOREGRAPH, "hook", "recall"], json.dumps(given).encode()
    return seconds(lambda: subprocess.run(command, input=text, cwd=root, capture_output=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("labels", type=Path)
    parser.add_argument("--said", type=Path, help="a file to write")
    parser.add_argument("--setting", action="append", default=[], help="a line of TOML")
    options = parser.parse_args()
    chats = list(chats_of(options.clone, json.loads(options.labels.read_text())))
    dice, moments, said = random.Random(0), Counter(), []
    spans_s: dict[str, list[float]] = {"prompt": [], "edit": [], "command": []}
    with corpus_of([], settings=options.setting) as corpus:
        for moment in replay(corpus, options.clone, chats):
            request = moment.request
            moments[request.moment] += 1
            if words := words_for(request, corpus.lore.call(request)):
                said.append(moment.for_judge(words))
            if dice.random() < TIMED_SHARE:
                spans_s[request.moment].append(hook_seconds(corpus.lore.project.root, request))
    spoken = Counter(one["moment"] for one in said)
    spans_s["all"] = [span for spans in spans_s.values() for span in spans]
    moments["all"], spoken["all"] = moments.total(), spoken.total()
    print(f"hooks ({machine()})\n")
    print(f"| Moment | Replayed | Spoke | Timed | Median | p95 |\n|{'---|' * 6}")
    for name, spans in spans_s.items():
        cuts = statistics.quantiles(spans, n=20) if spans[1:] else [0] * 19
        times = f"{len(spans)} | {1000 * cuts[9]:.0f} ms | {1000 * cuts[18]:.0f} ms"
        print(f"| {name} | {moments[name]:,} | {spoken[name]:,} | {times} |")
    if options.said:
        options.said.write_text(json.dumps(dice.sample(said, min(DRAWN, len(said))), indent=1))


if __name__ == "__main__":
    main()
