"""Times one rank of 1,024 from `open` to its first batch. run_scale.py starts it."""

import json
import resource
import sys
import time

import headrace as hr
from headrace import transforms as T


def main(path: str, shuffle: str) -> None:
    start = time.perf_counter()
    dataset = hr.open(path)
    transform = [T.RandomResizedCrop(224), T.RandomHorizontalFlip()]
    loader = hr.Loader(dataset, 64, shuffle=shuffle, distributed=(700, 1024), transform=transform)
    batches = iter(loader)
    next(batches)
    seconds = time.perf_counter() - start
    cpu = time.process_time()
    for _ in range(300):
        next(batches)
    each = 1e6 * (time.process_time() - cpu) / (300 * 64)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    print(
        json.dumps(
            {
                "rows": len(dataset),
                "seconds": round(seconds, 3),
                "megabytes": round(peak),
                "cpu_us": round(each),
            }
        )
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
