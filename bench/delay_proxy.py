"""Passes connections on to a port on loopback, and holds them and each request back for a while.

The bytes stay in the kernel, so that it takes little of the cores that it shares.
"""

import contextlib
import fcntl
import os
import socket
import threading
import time

PIPE_BYTES = 1 << 20


def _pump(source: socket.socket, sink: socket.socket, delay: float) -> None:
    out, into = os.pipe()
    with contextlib.suppress(OSError):
        fcntl.fcntl(into, fcntl.F_SETPIPE_SZ, 4096 if delay else PIPE_BYTES)
    with contextlib.suppress(OSError):
        while count := os.splice(source.fileno(), into, PIPE_BYTES):
            if delay:
                time.sleep(delay)
            while count:
                count -= os.splice(out, sink.fileno(), count)
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_RDWR)
    os.close(out)
    os.close(into)


def _serve(client: socket.socket, port: int, delay: float) -> None:
    with client, socket.create_connection(("127.0.0.1", port)) as server:
        for each in (client, server):
            each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        time.sleep(delay)  # As a handshake takes.
        replies = threading.Thread(target=_pump, args=(server, client, 0), daemon=True)
        replies.start()
        _pump(client, server, delay)
        replies.join()


def start(port: int, delay: float) -> str:
    """Returns its URL. It is for reads, whose requests come in one piece."""
    listener = socket.create_server(("127.0.0.1", 0), backlog=1024)

    def accept() -> None:
        while True:
            arguments = (listener.accept()[0], port, delay)
            threading.Thread(target=_serve, args=arguments, daemon=True).start()

    threading.Thread(target=accept, daemon=True).start()
    return f"http://127.0.0.1:{listener.getsockname()[1]}"
