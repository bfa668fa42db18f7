"""Readiness notification for systemd (sd_notify(3))."""

import contextlib
import os
import socket


class Notifier:
    def __init__(self) -> None:
        # Taken out of the environment, or our children could speak for us.
        self._address = os.environ.pop("NOTIFY_SOCKET", "")

    def send(self, state: str) -> None:
        if not self._address:
            return
        address = "\0" + self._address[1:] if self._address[0] == "@" else self._address
        with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as to:
            to.sendto(state.encode(), address)
