"""Times one contestant, with one setting, on one work. run.py starts it."""

import importlib
import json
import sys
import time
from pathlib import Path

from works import RECIPES, WORKS

MIN_SECONDS = 3
# Longer epochs are cut off. A peer's rate is steady, while Headrace needs a whole first epoch.
MAX_SECONDS = {"headrace": 60}


def main(module: str, name: str, folder: str, setting: str) -> None:
    work = {**WORKS, **RECIPES}[name]
    prepare = importlib.import_module(f"contestants.{module}").prepare
    if "headrace" in module:  # It would import this on first use, and imports do not count.
        importlib.import_module("torch")
    began, arrivals = time.perf_counter(), []
    # A function that starts an epoch of (images, labels).
    start_epoch = prepare(work, Path(folder), **json.loads(setting))

    def run_epoch() -> tuple[int, float]:
        count, start = 0, time.perf_counter()
        for images, _ in start_epoch():
            now = time.perf_counter()
            if count == 0:
                arrivals.append(now)
                expected = (work.batch_size, work.channels, work.side, work.side)
                assert tuple(images.shape) == expected, images.shape
                assert "float32" in str(images.dtype), images.dtype
            count += images.shape[0]
            if now - arrivals[-1] > MAX_SECONDS.get(module, 8):
                return count - work.batch_size, now - arrivals[-1]
        return count, time.perf_counter() - start

    first_count, first_seconds = run_epoch()
    epochs = [run_epoch()]
    while sum(seconds for _, seconds in epochs) < MIN_SECONDS:
        epochs.append(run_epoch())
    steady = sum(count for count, _ in epochs) / sum(seconds for _, seconds in epochs)
    first = first_count / first_seconds
    print(json.dumps({"first": first, "steady": steady, "start-up": arrivals[0] - began}))


if __name__ == "__main__":
    main(*sys.argv[1:])
