"""An organisation on a cluster of three: a change's way, `recall --org`, and what it all costs.

    python benchmarks/organisation.py GETSPECSTORY QUESTIONS.json

The repositories share out the real transcripts of the first argument. It needs `nats-server`.
"""

import argparse
import asyncio
import contextlib
import json
import os
import random
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import nats
import psutil
from harness import (
    LOREGRAPH,
    chats_of,
    duration,
    git,
    own_home,
    prepare,
    report,
    row,
    seconds,
    verdict,
)
from speed_parts.costs import cpu_s, tree

from loregraph.clients import Client
from loregraph.daemon.org.names import subject
from loregraph.events.support.limits import MB
from loregraph.events.support.paths import cache_home

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support.nats_servers import NatsServer, await_leader, cluster

_CHANGES = 20
_LARGEST_CHAT = 300_000
_IDLE_S = 30


def report_p95(name: str, spans: list[float], limit_s: float) -> float:
    p95 = sorted(spans)[int(0.95 * len(spans))]
    ours = f"{duration(p95)} (median {duration(statistics.median(spans))})"
    row(
        f"{name}, p95 of {len(spans)}",
        ours,
        target=f"under {duration(limit_s)}: {verdict(p95 < limit_s)}",
    )
    return p95


def new_repository(folder: Path, name: str, chats: list[tuple[str, bytes]]) -> Path:
    (history := folder / ".specstory/history").mkdir(parents=True)
    git(folder, "init", "--initial-branch=main")
    git(folder, "remote", "add", "origin", f"git@git.example:acme/{name}.git")
    for path, text in chats:
        (history / Path(path).name).write_bytes(text)
    git(folder, "add", ".")
    git(folder, "commit", "--allow-empty", "-m", f"Begin {name}")
    git(folder, "update-ref", "refs/remotes/origin/main", "HEAD")
    return folder


def measure_changes(sender: Client, receiver: Client, server: NatsServer) -> None:
    spans = []
    for number in range(_CHANGES):
        sender.add(f"Decision {number}", observation=f"We settled question {number} this way")
        git(sender.cwd, "add", ".data")
        time.sleep(0.5)
        git(sender.cwd, "commit", "-m", f"Record decision {number}")
        # All that a clone sees of a push.
        git(sender.cwd, "update-ref", "refs/remotes/origin/main", "HEAD")
        began = time.perf_counter()
        while receiver.status().counts.entities <= number:
            time.sleep(0.005)
        spans.append(time.perf_counter() - began)
    report_p95("From a push until another daemon has its change", spans, 1)
    row("One change in the stream", f"{server.stream()['state']['bytes'] / _CHANGES:,.0f} bytes")


def with_models(server: psutil.Process) -> set[psutil.Process]:
    return tree(server).union(*(tree(psutil.Process(pid)) for pid in Client.all_daemons().models))


def measure_recall(lore: Client, questions: list[str], count: int, server: psutil.Process) -> None:
    def ask(question: str) -> None:
        found = lore.recall(question, org=True)
        assert (len(found.repositories), found.unanswered) == (count + 1, []), found.notes

    ask("Is everybody there?")
    before_s = cpu_s(processes := with_models(server))
    spans = [seconds(lambda text=text: ask(text)) for text in questions]
    spent_s = cpu_s(processes) - before_s
    report_p95(f"`recall --org` over {count} repositories", spans, 0.2)
    row("A server's CPU, for each repository asked", duration(spent_s / len(questions) / count))
    mirror = Client(server.children()[0].cmdline()[4])
    alone = [seconds(lambda text=text: mirror.recall(text)) for text in questions]
    report("Its median", statistics.median(spans), "one of them", statistics.median(alone), None)


def await_embeddings(server: psutil.Process) -> None:
    for daemon in server.children():
        with Client(daemon.cmdline()[4], timeout=600) as mirror:
            while (status := mirror.status()).pending:
                time.sleep(0.5)
        assert status.model.state == "ready", status.model.message


def measure_server(server: psutil.Process, count: int) -> None:
    held = sum(one.memory_full_info().pss for one in with_models(server))
    row("A server's memory, for each repository", f"{held / count / MB:,.0f} MB")
    before_s = cpu_s(tree(server))
    time.sleep(_IDLE_S)
    row(
        "Its CPU at rest, for each",
        f"{(cpu_s(tree(server)) - before_s) / _IDLE_S / count:.2%} of a core",
    )


async def measure_followers(servers: list[NatsServer], count: int) -> None:
    """Each has a daemon's connection and consumer, and none of its work."""
    processes = {psutil.Process(server.process.pid) for server in servers}
    before, clients = sum(one.memory_info().rss for one in processes), []

    async def ignore(_: object) -> None:
        pass

    for number in range(count):
        clients.append(client := await nats.connect(servers[number % 3].url, ping_interval=10))
        await client.subscribe(inbox := client.new_inbox(), cb=ignore)
        await client.jetstream().add_consumer(
            "LOREGRAPH",
            name=f"c{number}",
            filter_subject=subject("changes", f"other/r{number // 5}", "*"),
            deliver_subject=inbox,
            ack_policy="none",
            idle_heartbeat=2,
            inactive_threshold=30,
            num_replicas=1,
            mem_storage=True,
        )
    before_s = cpu_s(processes)
    await asyncio.sleep(_IDLE_S / 2)
    share = (cpu_s(processes) - before_s) / (_IDLE_S / 2)
    grown = sum(one.memory_info().rss for one in processes) - before
    row(
        f"NATS, all three, with {count:,} more daemons",
        f"{grown / MB:,.0f} MB more; {share:.0%} of a core",
    )
    await asyncio.gather(*(client.close() for client in clients))


def measure_organisation(
    source: Path, labels: Path, count: int, chats_each: int = 2, followers: int | None = None
) -> None:
    """With no `followers`, it measures only `recall --org`."""
    listed = json.loads(labels.read_text())
    questions = [item["question"] for item in listed["questions"] + listed["unanswerable"]]
    chats = [(name, text) for name, _, text in chats_of(source, listed)]
    chats = sorted((c for c in chats if len(c[1]) < _LARGEST_CHAT), key=lambda c: Path(c[0]))
    random.Random(1).shuffle(chats)
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with tempfile.TemporaryDirectory() as name, contextlib.ExitStack() as stack:
        folder = Path(name).resolve()
        stack.enter_context(own_home(folder / "home", []))
        prepare("An organisation")
        servers = cluster(shutil.which("nats-server") or "/usr/sbin/nats-server", folder)
        for server in servers:
            stack.callback(server.kill)
            server.start()
        await_leader(servers)

        def joined(name: str) -> Client:
            lore = Client(new_repository(folder / name, "own", []))
            stack.callback(lore.daemon, "stop")
            lore.org("join", *(server.url for server in servers))
            return lore

        sender = joined("ann")
        if followers is not None:
            measure_changes(sender, joined("bob"), servers[0])
            asyncio.run(measure_followers(servers, followers))
        served = [
            new_repository(folder / f"r{n}", f"r{n}", chats[n::count][:chats_each])
            for n in range(count)
        ]
        # The mirrors go in this folder too, and the model stays where it is.
        model = sender.status().model
        assert model.state == "ready", model.message
        (cache := folder / "cache/loregraph").mkdir(parents=True)
        (cache / "models").symlink_to(cache_home() / "loregraph/models")
        serving = stack.enter_context(
            subprocess.Popen(
                [LOREGRAPH, "org", "serve", "--json", *served],
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env={**os.environ, "XDG_CACHE_HOME": str(cache.parent)},
            )
        )
        stack.callback(serving.terminate)
        took_s = seconds(lambda: json.loads(serving.stdout.readline())["served"])
        row(f"Until {count} repositories are served", duration(took_s))
        await_embeddings(process := psutil.Process(serving.pid))
        measure_recall(sender, questions, count, process)
        if followers is not None:
            measure_server(process, count)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("questions", type=Path, help="as for recall.py; their answers are not used")
    parser.add_argument("--repositories", type=int, default=50)
    parser.add_argument("--chats", type=int, default=2, help="in each")
    parser.add_argument("--followers", type=int, default=1500)
    given = parser.parse_args()
    measure_organisation(
        given.source, given.questions, given.repositories, given.chats, given.followers
    )


if __name__ == "__main__":
    main()
