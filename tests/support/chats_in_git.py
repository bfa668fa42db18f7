"""Entire's checkpoints and git-ai's notes."""

import json

from support.agent_chats import stamp

BRANCH = "entire/checkpoints/v1"


def commit_to(repo, ref, files):
    """One more commit on a ref that is not checked out. None deletes a file."""
    script = (
        f"commit {ref}\ncommitter Test <test@example.com> 1772400000 +0000\ndata 10\nCheckpoint\n"
    )
    if tip := repo.git("rev-parse", "--verify", "--quiet", ref, check=False):
        script += f"from {tip}\n"
    for path, text in files.items():
        size = len((text or "").encode())
        script += f"D {path}\n" if text is None else f"M 644 inline {path}\ndata {size}\n{text}\n"
    repo.git("fast-import", "--quiet", stdin=script.encode())


def saved(folder, session, *chunks, second=600, agent="Claude Code", touched=("net.py",)):
    """The files of one session in a checkpoint."""
    about = {"session_id": session, "agent": agent, "created_at": stamp(second)}
    files = {f"{folder}/metadata.json": json.dumps({**about, "files_touched": touched})}
    for number, chunk in enumerate(chunks):
        files[f"{folder}/full.jsonl{f'.{number:03}' if number else ''}"] = chunk
    return files


def note(lines, **chats):
    """`chats` has the agent's id and the messages of each key in `lines`."""
    records = {"prompts": {}, "sessions": {}}
    for key, (session, messages) in chats.items():
        record = {"agent_id": {"tool": "claude", "id": session, "model": "some-model"}}
        record |= {"messages": messages} if messages else {}
        records["sessions" if key.startswith("s_") else "prompts"][key] = record
    return (
        f"{lines}\n---\n{json.dumps({'schema_version': 'authorship/3.0.0', **records}, indent=2)}"
    )
