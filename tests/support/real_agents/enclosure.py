"""Run inside a new network namespace: hand its one listening socket out, and become the agent."""

import fcntl
import os
import socket
import struct
import sys

SIOCSIFFLAGS, IFF_UP = 0x8914, 1

if __name__ == "__main__":
    channel, port, *command = sys.argv[1:]
    with socket.socket(fileno=int(channel)) as parent, socket.socket() as listener:
        fcntl.ioctl(listener, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
        listener.bind(("127.0.0.1", int(port)))
        listener.listen()
        socket.send_fds(parent, [b"."], [listener.fileno()])
    os.execvp(command[0], command)
