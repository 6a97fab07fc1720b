"""Times one contestant, with one setting, on one work. run.py starts it."""

import importlib
import json
import sys
import time
from pathlib import Path

from works import RECIPES, WORKS

MIN_SECONDS = 3


def main(module: str, name: str, folder: str, setting: str) -> None:
    work = {**WORKS, **RECIPES}[name]
    # Returns a function that starts an epoch of (images, labels).
    start_epoch = importlib.import_module(f"contestants.{module}").prepare(
        work, Path(folder), **json.loads(setting)
    )

    def run_epoch() -> tuple[int, float]:
        count, start = 0, time.perf_counter()
        for images, _ in start_epoch():
            if count == 0:
                expected = (work.batch_size, work.channels, work.side, work.side)
                assert tuple(images.shape) == expected, images.shape
                assert "float32" in str(images.dtype), images.dtype
            count += images.shape[0]
        return count, time.perf_counter() - start

    first_count, first_seconds = run_epoch()
    epochs = [run_epoch()]
    while sum(seconds for _, seconds in epochs) < MIN_SECONDS:
        epochs.append(run_epoch())
    steady = sum(count for count, _ in epochs) / sum(seconds for _, seconds in epochs)
    print(json.dumps({"first": first_count / first_seconds, "steady": steady}))


if __name__ == "__main__":
    main(*sys.argv[1:])
