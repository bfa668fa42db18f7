"""`python -m loregraph.daemon.org ACTION`, as `loregraph org` runs it, in or out of a repository.

`join [ROOT]` reads a `Joining` on standard input. It, `leave` and `status` print an `OrgStatus`.
`serve json|text DIR...` runs until it is interrupted.
"""

import contextlib
import logging
import sys
from pathlib import Path

import msgspec

from loregraph.daemon.core.diagnostics import last_line
from loregraph.daemon.git.runner import forget_git_environment
from loregraph.daemon.org import joining
from loregraph.daemon.org.member import not_joined, require_extra
from loregraph.daemon.org.names import repository_name
from loregraph.daemon.settings import OrgSettings, load_settings
from loregraph.events.replies import OrgStatus
from loregraph.events.requests.org import Joining
from loregraph.events.support.control_characters import inert, inert_json
from loregraph.events.support.errors import LoregraphError, explain


def _visit(settings: OrgSettings, *, is_first: bool) -> OrgStatus:
    """`is_first`: raise unless it works, and create the streams if this user may."""
    require_extra()
    from loregraph.daemon.org import asking, streams

    async def prepare() -> None:
        await bus.connected()
        await bus.unsubscribe(await bus.subscribe(bus.client.new_inbox()))
        with contextlib.suppress(LoregraphError):
            await streams.create_missing(bus)

    asker = asking.Asker(settings)
    with contextlib.closing(asker.bus) as bus:
        try:
            if is_first:
                bus.run(prepare())
        except Exception as cause:
            error = bus.explained(cause)
            raise LoregraphError(error.code, f"{error.message} Nothing was saved.") from cause
        return asker.status()


def _serve(folders: list[str], *, as_json: bool) -> None:
    if load_settings()[0].org is None:
        raise not_joined()
    require_extra()
    from loregraph.daemon.org.supervisor import serve

    def say(line: str) -> None:
        (stream := sys.stderr if as_json else sys.stdout).write(f"{inert(line)}\n")
        stream.flush()

    def on_ready(names: list[str]) -> None:
        if as_json:
            _print({"served": names})
        else:
            say("All are served. Press Ctrl-C to stop.")

    serve([Path(folder) for folder in folders], say, on_ready)


def _print(reply: object) -> None:
    sys.stdout.buffer.write(inert_json(msgspec.json.encode(reply)) + b"\n")
    sys.stdout.buffer.flush()


def _act(action: str, arguments: list[str]) -> None:
    if action == "serve":
        _serve(arguments[1:], as_json=arguments[0] == "json")
    elif action == "join":
        given = msgspec.json.decode(sys.stdin.buffer.read(), type=Joining)
        here = repository_name(Path(arguments[0])) if arguments else None
        status = _visit(settings := joining.joined_settings(given, here), is_first=True)
        joining.save(settings)
        _print(status)
    elif action == "leave":
        joining.save(None)
        _print(OrgStatus())
    else:
        known = load_settings()[0].org
        _print(_visit(known, is_first=False) if known else OrgStatus())


def main(action: str, *arguments: str) -> int:
    forget_git_environment()
    logging.disable(logging.WARNING)
    try:
        _act(action, list(arguments))
    except Exception as cause:
        error = explain(cause)
        message = inert(" ".join(error.message.splitlines()))
        if action != "serve":
            print(inert(last_line(error)), file=sys.stderr)
        elif arguments[0] == "json":
            _print({"error": {"code": error.code, "message": message}})
        else:
            print(f"loregraph: {message}", file=sys.stderr)
        return 2 if error.code == "bad_request" else 1
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
