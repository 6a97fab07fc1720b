"""Makes the batches of one pass in forked processes, each of which takes every nth step."""

import contextlib
import fcntl
import gc
import multiprocessing
import os
import pickle
import signal
import stat
import sys
import threading
import traceback
from collections.abc import Iterator
from multiprocessing.connection import Connection
from typing import Any

from . import _native
from ._channel import Receiver, Sender
from ._errors import SampleError, WorkerError
from ._host import Host, Work


class WorkerTraceback(Exception):
    """Shows where an exception was raised in a worker process."""


class Workers:
    def __init__(self, native: _native.Pass, work: Work, count: int) -> None:
        self._native = native
        self._owner = os.getpid()
        self._processes: list[Any] = []
        self._receivers: list[Receiver] = []
        context = multiprocessing.get_context("fork")
        count = min(count, native.steps)
        try:
            for index in range(count):
                ours, theirs = context.Pipe()
                self._receivers.append(Receiver(ours))
                process = context.Process(
                    target=self._serve,
                    args=(theirs, work, index, count),
                    name=f"headrace-worker-{index}",
                    daemon=True,
                )
                with theirs:
                    process.start()
                self._processes.append(process)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        if os.getpid() != self._owner:
            return
        processes, self._processes = self._processes, []
        for process in processes:
            process.kill()
        for process in processes:
            process.join()
            process.close()
        while self._receivers:
            self._receivers.pop().connection.close()
        self._native.close()

    def batches(self) -> Iterator[tuple[Any, ...]]:
        for step in range(self._native.steps):
            message = self._receive(step % len(self._processes))
            if isinstance(message[0], BaseException):
                error, text = message
                raise error from WorkerTraceback(f"\n{text}")
            yield message
            del message

    def _receive(self, index: int) -> Any:
        receiver, process = self._receivers[index], self._processes[index]
        with contextlib.suppress(EOFError, ConnectionError):
            # The user's code may have forked, so the socket need not close when the worker dies.
            while process.is_alive() and not receiver.connection.poll(0.1):
                pass
            if receiver.connection.poll():
                return receiver.receive()
        process.join(0.5)
        code = process.exitcode
        how = f"exited with code {code}"
        if code is not None and code < 0:
            how = f"was killed by {signal.Signals(-code).name}"
            how += ", perhaps for want of memory" if -code == signal.SIGKILL else ""
        raise WorkerError(f"worker {index} (process {process.pid}) died: it {how}")

    def _serve(self, connection: Connection, work: Work, index: int, count: int) -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent ends its workers.
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        for receiver in self._receivers:
            receiver.connection.close()
        threading.Thread(target=_end_with_parent, daemon=True).start()
        _unshare_file_positions()
        gc.freeze()  # Or each full collection would walk, and so copy, the parent's heap.
        if torch := sys.modules.get("torch"):
            torch.set_num_threads(1)  # Its thread pool does not survive a fork.
        self._native.share(index, count)
        sender = Sender(connection)
        with contextlib.suppress(EOFError, ConnectionError):  # The parent has gone.
            for message in _messages(Host(self._native, work, seeds_globals=True)):
                _flush_output()
                try:
                    sender.send(message)
                except (pickle.PicklingError, TypeError, AttributeError) as error:
                    sender.send(_failure(error))
        _flush_output()
        os._exit(0)  # Without waiting for a thread that may be stuck in the user's code.


def _end_with_parent() -> None:
    """A parent that is killed cannot end a worker that is busy in the user's code."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _messages(host: Host) -> Iterator[tuple[Any, ...]]:
    try:
        yield from host.batches()
    except Exception as error:
        yield _failure(error)


def _failure(error: Exception) -> tuple[Exception, str]:
    text = "".join(traceback.format_exception(error))
    try:
        pickle.loads(pickle.dumps(error))
    except Exception:  # The user's own classes fail in many ways.
        if isinstance(error, SampleError):
            return SampleError(str(error), error.index, error.location), text
        return RuntimeError(f"{type(error).__name__}: {error}"), text
    return error, text


def _flush_output() -> None:
    """Workers are killed when a pass ends, so what the user's code printed must be out by then."""
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(AttributeError, OSError, ValueError):
            stream.flush()


def _unshare_file_positions() -> None:
    """Opens each file that is open for reading anew.

    Forked processes share a file's position, so a data set that seeks and reads would otherwise get
    bytes that another worker sought.
    """
    for name in os.listdir("/proc/self/fd"):
        descriptor = int(name)
        with contextlib.suppress(OSError):
            flags = fcntl.fcntl(descriptor, fcntl.F_GETFL)
            if stat.S_ISREG(os.fstat(descriptor).st_mode) and flags & os.O_ACCMODE == os.O_RDONLY:
                position = os.lseek(descriptor, 0, os.SEEK_CUR)
                own = os.open(f"/proc/self/fd/{name}", os.O_RDONLY)
                os.lseek(own, position, os.SEEK_SET)
                os.dup2(own, descriptor, os.get_inheritable(descriptor))
                os.close(own)
