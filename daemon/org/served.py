"""What a daemon does besides, when `org serve` has started it on a mirror.

It tells its state on standard output, a line for each change, and stops when its input ends.
"""

import sys
import threading
import time
from collections.abc import Callable

from loregraph.daemon.core.logs import log_and_explain
from loregraph.daemon.org.member import Member

SERVING = "serving"
_LOOK_EVERY_S = (0.05, 2.0)


def begin_serving(
    member: Member,
    catch_up: Callable[[], None],
    respond: Callable[[bytes], bytes],
    stop: Callable[[], None],
) -> None:
    def await_end() -> None:
        # Unbuffered, as a worker process or the interpreter's exit would wait for a buffer's lock.
        with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as supervisor:
            supervisor.read()
        stop()

    def serve() -> None:
        try:
            _serve(member, catch_up, respond)
        except Exception as cause:
            print(log_and_explain(cause).message, flush=True)
        finally:
            stop()

    for work in (await_end, serve):
        threading.Thread(target=work, name="served", daemon=True).start()


def _serve(member: Member, catch_up: Callable[[], None], respond: Callable[[bytes], bytes]) -> None:
    """Returns when the connection's settings change; the supervisor then starts another daemon."""
    link = member.link()
    from loregraph.daemon.org.answering import Answerer

    answerer = Answerer(link.bus, member.repository(), respond)
    catch_up()
    member.settle()
    answerer.listen()
    told = ""
    while member.settings() and member.link() is link:
        troubles = [error.message for error in list(link.bus.troubles.values())]
        if told and not link.bus.client.is_connected:
            troubles = ["The connection to NATS is lost, and is being tried again."]
        state = troubles[0] if troubles else SERVING if answerer.is_serving else told
        if state != told:
            print(told := state, flush=True)
        time.sleep(_LOOK_EVERY_S[bool(told)])
