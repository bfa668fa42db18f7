"""Repositories of a company, and its users."""

import asyncio
import json

import msgspec
import nats

from loregraph.daemon.org.notices import Notice
from support import records
from support.repos import Repo
from support.teams import Clone


def company_repo(folder, name, fix=None):
    """With a committed lesson about `records.ERROR`, if there is a `fix`."""
    repo = Clone(Repo.create(folder / name.replace("/", "-")).root)
    repo.git("remote", "add", "origin", f"git@git.example:{name}.git")
    files = {"README.md": f"# {name}\n"}
    if fix:
        files[".claude/knowledge/sessions/one-session.json"] = json.dumps(records.record(fix=fix))
    repo.commit(f"Begin {name}", files)
    return repo


def decide(clone, name):
    """Returns the commit of its change file."""
    clone.lore.add(name, observation=f"We settled {name}")
    return clone.commit(f"Record {name}")


def publish(clone, name):
    """All that the clone sees of a push, with no remote to conflict in."""
    commit = decide(clone, name)
    clone.git("update-ref", "refs/remotes/origin/main", commit)
    return commit


def as_user(url, work):
    """Runs `work(client)` on a plain NATS connection. Returns its result, and the errors told."""

    async def run():
        errors = []

        async def on_error(error):
            errors.append(str(error))

        user = url.partition("//")[2].partition(":")[0] if "@" in url else "test"
        client = await nats.connect(url, error_cb=on_error, inbox_prefix=f"_INBOX.{user}")
        try:
            return await work(client), errors
        finally:
            await client.close()

    return asyncio.run(run())


def stream_bytes(server):
    async def read(client):
        stream, found = client.jetstream(), []
        for where in (await stream.stream_info("LOREGRAPH", ">")).state.subjects or ():
            raw = (await stream.get_last_msg("LOREGRAPH", where)).data
            found.append(msgspec.msgpack.decode(raw, type=Notice).content)
        return b"".join(found)

    return as_user(server.url, read)[0]
