"""Fits which of the things that a hook might say would help.

    python benchmarks/learning/fit_reminders.py gather CLONES FOLDER [OWNER+NAME]...
    python benchmarks/learning/fit_reminders.py fit FOLDER

`gather` replays each repository's labelled chats, and writes each cue, with its moment.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import get_args

sys.path.append(str(Path(__file__).parents[1]))

import msgspec
from corpus import git_object, labelled, mark_of
from harness import corpus_of
from hooks import replay

from loregraph.clients.hooks.context import words_for
from loregraph.events.replies import Hit, Results
from loregraph.events.wire.daemon_lock import look_for_daemon
from loregraph.projections.queries.reminders.cues import LEAST_CHANCE, Occasion

OCCASIONS = get_args(Occasion)


def serve(root: str, notes: str) -> None:
    """A daemon that says nothing, and notes each cue."""
    from loregraph.daemon import __main__ as daemon
    from loregraph.daemon.handlers import remind
    from loregraph.projections.search import pieces

    def noted(view, occasion, cues):
        with open(notes, "ab") as file:
            file.writelines(msgspec.json.encode([occasion, c.hit, c.clues]) + b"\n" for c in cues)
        return []

    remind.believed = noted
    pieces.EMBEDDED_KINDS = ("lesson", "entity")  # No cue needs the others, which take long.
    os._exit(daemon.main([root]))


def gather(clones: Path, folder: Path, repository: str, rows: list[dict]) -> None:
    chats = [
        (r["name"], r["format"], git_object(clones, repository, "blob", r["blob"])) for r in rows
    ]
    settings = [f'model_folder = "{model}"' for model in [os.environ.get("MODEL_FOLDER")] if model]
    with (
        corpus_of([], settings=settings) as corpus,
        open(folder / f"{repository}.jsonl", "w") as out,
    ):
        project = corpus.lore.project
        (notes := project.root.with_name("cues")).touch()
        daemon = subprocess.Popen([sys.executable, __file__, "serve", project.root, notes])
        while not look_for_daemon(project.store)[1] and daemon.poll() is None:
            os.sched_yield()
        with notes.open() as noted:
            for moment in replay(corpus, clones / repository, chats):
                corpus.lore.call(moment.request)
                for occasion, hit, clues in map(json.loads, noted.readlines()):
                    said = words_for(moment.request, Results(results=[msgspec.convert(hit, Hit)]))
                    about = {"occasion": occasion, "lesson": hit["id"], "clues": clues}
                    about["fix"] = mark_of(hit.get("fix") or hit["snippet"])
                    print(json.dumps(moment.for_judge(said) | about), file=out)


def fit(folder: Path) -> None:
    import fitting

    examples: dict[str, list] = {occasion: [] for occasion in OCCASIONS}
    for repository, rows in labelled("reminders"):
        helps = {(row["chat"], row["line"], row["fix"]): row["helps"] for row in rows}
        for cue in map(json.loads, (folder / f"{repository}.jsonl").read_text().splitlines()):
            if (label := helps.pop((cue["chat"], cue["line"], cue["fix"]), None)) is not None:
                labels = {"helps"} if label else set()
                examples[cue["occasion"]].append(fitting.Example(repository, cue["clues"], labels))
    for occasion, its in examples.items():
        chances = fitting.held_out(its, ["helps"])
        fitting.report(occasion, its, chances)
        said = [one for one, p in zip(its, chances, strict=True) if p["helps"] >= LEAST_CHANCE]
        print(f"  believed: {len(said)}, of which {sum(bool(one.labels) for one in said)} help")
        fitting.save(f"remind_{occasion}", fitting.fit(its, ["helps"]))


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["serve", root, notes]:
            serve(root, notes)
        case ["gather", clones, folder, *names]:
            wanted = names or [name for name, _ in labelled("reminders")]
            for name, rows in labelled("chats"):
                if name in wanted:
                    gather(Path(clones), Path(folder), name, rows)
        case ["fit", folder]:
            fit(Path(folder))
        case _:
            sys.exit(__doc__)
