"""Writes one store's copy of the data, or times its first epoch. run_remote.py starts it."""

import importlib
import json
import multiprocessing
import os
import sys
import time
from multiprocessing import forkserver
from pathlib import Path

import numpy  # noqa: F401  It loads the C++ library of the environment, which Lance needs.
from works import WORKS, image_files


def cpu_seconds() -> float:
    """Of this process and all below it, whether they have ended or not."""

    def of(process: str) -> int:
        ticks = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[11:15]
        children = Path(f"/proc/{process}/task/{process}/children").read_text().split()
        return sum(map(int, ticks)) + sum(map(of, children))

    return of(str(os.getpid())) / os.sysconf("SC_CLK_TCK")


def warm_up(module: str) -> None:
    if module in ("deeplake", "lance"):  # They cannot be forked, so only their own import counts.
        importlib.import_module("stores.with_torch")
        forkserver.set_forkserver_preload(["sqlite3", "torch", "torchvision", "pyarrow"])
        (idle := multiprocessing.get_context("forkserver").Process()).start()
        idle.join()


def main(module: str, source: str, target: str, options: str) -> None:
    store, setting = importlib.import_module(f"stores.{module}"), json.loads(options)
    if not source.startswith("s3://"):
        store.write_images(Path(target), image_files(Path(source)), **setting)
        print("{}")
        return
    warm_up(module)
    count, first, cpu, start = 0, None, cpu_seconds(), time.perf_counter()
    for images in store.stream(source, WORKS["photos"], **setting):
        first = first or time.perf_counter() - start
        assert tuple(images.shape[1:]) == (3, 224, 224) and "float32" in str(images.dtype)
        count += len(images)
    seconds = time.perf_counter() - start
    assert count == int(target), count
    cpu = (cpu_seconds() - cpu) / count * 1e3
    print(json.dumps({"images/s": count / seconds, "first batch": first, "CPU ms": cpu}))


if __name__ == "__main__":
    main(*sys.argv[1:])
