"""A whole analysis with a real local model: what it costs, and what is kept of its replies.

    python benchmarks/local_llm.py http://127.0.0.1:8080/v1 REPOSITORY

Any OpenAI-compatible server will do, such as llama.cpp's `llama-server -m MODEL.gguf`.
"""

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path

from harness import machine, scratch_repository

from loregraph.clients import Client


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url")
    parser.add_argument("repository", type=Path)
    parser.add_argument("--model", default="default")
    parser.add_argument("--findings", type=int, default=6, help="how many the model reads")
    parser.add_argument("--batch", type=int, default=2, help="how many share a prompt")
    arguments = parser.parse_args()
    parameters = {
        "semantic_analysis": {"max_readings": arguments.findings, "batch_size": arguments.batch},
    }
    with tempfile.TemporaryDirectory() as config, scratch_repository(arguments.repository) as clone:
        os.environ["XDG_CONFIG_HOME"] = config
        Path(config, "loregraph").mkdir()
        Path(config, "loregraph", "config.toml").write_text(
            "embeddings = false\n[llm]\ntimeout_seconds = 300\nmax_reply_tokens = 2000\n"
            "[llm.custom]\n"
            f"base_url = {json.dumps(arguments.url)}\nmodel = {json.dumps(arguments.model)}\n"
        )
        lore = Client(clone, timeout=600)
        run = lore.update(parameters=parameters).run
        if run is None:
            sys.exit("The repository has nothing to analyse.")
        replies = [event.body for event in lore.log(type="llm.replied", limit=1000).events]
        print(f"The run {run.state} in {run.duration_seconds:.1f} s ({machine()}).")
        print(f"{run.llm_calls} prompts were sent, and {len(replies)} had a valid reply.")
        for step in run.steps:
            print(f"  {step.name} ({step.state}, {step.attempts}×): {step.summary}")
        for routing in run.routing_history:
            print(f"  {routing.step}: {routing.decision}. {routing.reason}")
        for reply in replies:
            print(f"  {json.dumps(reply['reply'], ensure_ascii=False)}")
        again = lore.update().run
        print(f"A second update made {again.llm_calls if again else 0} calls.")
        if run.state not in ("completed", "escalated") or not replies:
            sys.exit("The model's replies were of no use.")


if __name__ == "__main__":
    main()
