"""Times each transform of one library, with one setting. run_transforms.py starts it."""

import importlib
import json
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

MIN_SECONDS = 0.25


def best_seconds(run: Callable[[], Any]) -> float:
    """Of two runs or more."""
    times: list[float] = []
    while len(times) < 2 or sum(times) < MIN_SECONDS:
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return min(times)


def main(name: str, path: str, setting: str) -> None:
    module, images = importlib.import_module(f"augmenters.{name}"), np.load(path)
    results = {}
    for case, transform in module.cases(min(images.shape[1:3])).items():
        if run := module.prepare(transform, images, **json.loads(setting)):
            results[case] = best_seconds(run) / len(images)
    print(json.dumps(results))


if __name__ == "__main__":
    main(*sys.argv[1:])
