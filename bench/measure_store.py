"""Times one store on one work. run_stores.py starts it."""

import importlib
import json
import os
import random
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from works import image_files

SECONDS = 2


def written(write: Callable[[], None], path: Path, count: int) -> dict[str, float]:
    os.sync()
    start = time.perf_counter()
    write()
    os.sync()
    seconds = time.perf_counter() - start
    size = sum(file.stat().st_size for file in path.rglob("*") if file.is_file())
    return {"written/s": count / seconds, "MB": size / 1e6}


def random_rows(read: Callable[[int], Any], rows: int) -> dict[str, float]:
    read(0)
    count, start = 0, time.perf_counter()
    while (seconds := time.perf_counter() - start) < SECONDS:
        assert len(read(random.randrange(rows))) > 0
        count += 1
    return {"random rows/s": count / seconds}


def loaded(batches: Any) -> float:
    """Start-up does not count."""
    batches = iter(batches)
    for _ in range(8):
        assert sorted(next(batches).shape) == [3, 64, 250, 250]
    count, start = 0, time.perf_counter()
    for images in batches:
        count += len(images)
        if time.perf_counter() - start > 1.5 * SECONDS:
            break
    return count / (time.perf_counter() - start)


def main(module: str, work: str, source: str, out: str, options: str) -> None:
    store = importlib.import_module(f"stores.{module}")
    path, setting = Path(out), json.loads(options)
    if work == "arrays":
        rng = np.random.default_rng(0)
        arrays = list(rng.integers(0, 256, (50, 1024, 1024, 3), np.uint8)) * 20
        figures = written(lambda: store.write_arrays(path, arrays, **setting), path, len(arrays))
        if hasattr(store, "array_reader"):
            figures |= random_rows(store.array_reader(path), len(arrays))
    else:
        files = image_files(Path(source))
        figures = written(lambda: store.write_images(path, files, **setting), path, len(files))
    if work == "small":
        figures["in order/s"] = loaded(store.batches(path, False))
        figures["shuffled/s"] = loaded(store.batches(path, True))
        if hasattr(store, "image_reader"):
            figures |= random_rows(store.image_reader(path), len(files))
    print(json.dumps(figures))


if __name__ == "__main__":
    main(*sys.argv[1:])
