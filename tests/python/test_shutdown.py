"""However a pass ends, it leaves nothing behind. Time-outs here only catch hangs."""

import gc
import multiprocessing
import os
import signal
import subprocess
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from pictures import picture
from running import python_command, run

import headrace as hr
from headrace import transforms as T

KINDS = {
    "native": {"transform": [T.RandomResizedCrop(128)]},
    "thread": {"transform": [T.RandomResizedCrop(128), np.flipud]},
    "workers": {"transform": [T.RandomResizedCrop(128), np.flipud], "workers": 2},
}


def loader_threads():
    tasks = Path("/proc/self/task").iterdir()
    return [task for task in tasks if (task / "comm").read_text().startswith("headrace")]


def resources():
    time.sleep(0.01)  # A thread is listed for a moment after it has been joined.
    names = [thread.name for thread in threading.enumerate()]
    children = multiprocessing.active_children()
    return loader_threads(), names, children, sorted(os.listdir("/proc/self/fd"))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("ending", ["end", "break", "exception", "drop"])
def test_nothing_is_left(folder, kind, ending):
    """In a process of its own, since what other tests leave opens and closes files at any time."""
    code = f"import sys, {__name__}; {__name__}.check_nothing_is_left(*sys.argv[1:])"
    run(python_command(code, folder, kind, ending), cwd=Path(__file__).parent)


def check_nothing_is_left(folder, kind, ending):
    images = hr.open(folder)
    list(hr.Loader(images, 4, **KINDS[kind]))  # Python keeps what its first workers needed.
    gc.collect()
    before = resources()
    loader = hr.Loader(images, 4, threads=3, **KINDS[kind])
    if ending == "drop":
        batches = iter(loader)
        next(batches)
        assert resources() != before
        del batches
    else:
        try:
            for _ in loader:
                if ending == "break":
                    break
                if ending == "exception":
                    raise KeyError
        except KeyError:
            pass
    assert resources()[:3] == before[:3], (resources(), before)
    del loader
    assert resources() == before, (resources(), before)


def test_idle_threads_use_no_cpu(images):
    def switches():
        return [
            (task / "status").read_text().split("voluntary_ctxt")[1:] for task in loader_threads()
        ]

    batches = iter(hr.Loader(images.take([0] * 5000), 4, threads=3, **KINDS["thread"]))
    next(batches)
    time.sleep(0.5)
    before = switches()
    time.sleep(0.3)
    assert switches() == before != []


PROGRAM = """
    import sys, time, headrace as hr
    folder, workers, nap, ending = sys.argv[1], int(sys.argv[2]), float(sys.argv[3]), sys.argv[4]
    def slow(image):
        slow.calls = getattr(slow, "calls", 0) + 1
        time.sleep(nap if slow.calls > 8 else 0)
        return image
    transform = [hr.transforms.RandomResizedCrop(64), *([slow] if nap else [])]
    # With several threads, later samples can overtake the first batch and stick before it is made.
    options = {"workers": workers, "threads": 1 if nap > 1 else None}
    loader = hr.Loader(hr.open(folder), 4, epoch_size=10**9, transform=transform, **options)
    batches = iter(loader)
    next(batches)
    print("running", flush=True)
    if ending != "exit":
        for batch in batches:
            pass
"""


@pytest.mark.parametrize(("workers", "nap"), [(0, 0), (0, 0.001), (0, 600), (2, 0.001), (2, 600)])
@pytest.mark.parametrize("ending", ["exit", "interrupt"])
def test_the_process_ends_cleanly_even_if_a_callable_is_stuck(tmp_path, workers, nap, ending):
    picture(80, 80).save(tmp_path / "a.bmp")  # So that native threads call into Python too.
    command = python_command(PROGRAM, tmp_path, workers, nap, ending)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        command, start_new_session=True, preexec_fn=_default_interrupt, **pipes
    ) as process:
        try:
            assert process.stdout.readline() == "running\n"
            if ending == "interrupt":
                time.sleep(0.1)
                os.killpg(process.pid, signal.SIGINT)
            errors = process.communicate(timeout=20)[1]  # It also waits for the workers' pipes.
        finally:
            process.kill()
    if ending == "exit":
        assert (process.returncode, errors) == (0, "")
    else:
        assert (process.returncode, errors.count("KeyboardInterrupt")) == (-signal.SIGINT, 1)


@pytest.mark.parametrize("nap", [0.001, 600])
def test_workers_end_when_their_parent_is_killed(folder, nap):
    command = python_command(PROGRAM, folder, 2, nap, "kill")
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "running\n"
        time.sleep(0.2)
        process.kill()
        assert process.communicate(timeout=20)[0] == ""


def _default_interrupt():
    """A shell that runs the tests in the background has SIGINT ignored."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
