"""Times one loader on some cells of the grid, each from a cold start. run_grid.py starts it."""

import ctypes
import gc
import importlib
import json
import os
import sys
import tempfile
import time
from typing import Any

import torch
import torchvision
from measure_remote import warm_up
from works import CORES, Work

MODEL_STEPS = 4
MAX_SECONDS = 2  # After the first batch. A longer cell is cut off, and its total extrapolated.


class Model:
    def __init__(self) -> None:
        self.network = torchvision.models.resnet18(num_classes=10)
        self.optimizer = torch.optim.SGD(self.network.parameters(), 0.01)

    def warm_up(self, work: Work) -> None:
        """Whether a step gets its memory anew from the kernel would else depend on what the process
        has freed before, which changes its time by a third."""
        trim_threshold, mmap_max = -1, -4
        ctypes.CDLL(None).mallopt(trim_threshold, -1)
        ctypes.CDLL(None).mallopt(mmap_max, 0)
        self.step(torch.zeros(work.batch_size, 3, work.side, work.side))

    def step(self, images: Any) -> None:
        torch.set_num_threads(CORES)
        batch = torch.as_tensor(images.as_array() if hasattr(images, "as_array") else images)
        self.optimizer.zero_grad()
        labels = torch.zeros(len(batch), dtype=torch.int64)
        torch.nn.functional.cross_entropy(self.network(batch.contiguous()), labels).backward()
        self.optimizer.step()


def measure(store: Any, url: str, cell: dict[str, Any], model: Model | None) -> list[float]:
    """Images/s after the first batch, the seconds before it, those of the whole, and the images."""
    work = Work(**cell["work"])
    if model:
        model.warm_up(work)
    sizes, ends, start_up, start = [], [], 0.0, time.perf_counter()
    for images in store.stream(url, work, **cell["setting"]):
        start_up = start_up or time.perf_counter() - start
        assert tuple(images.shape[1:]) == (3, work.side, work.side), images.shape
        sizes.append(images.shape[0])
        if model:
            model.step(images)
        ends.append(time.perf_counter() - start)
        if ends[-1] - ends[0] > MAX_SECONDS or (
            model and sum(sizes) >= MODEL_STEPS * work.batch_size
        ):
            break
    else:  # Some loaders drop the last batch.
        assert 0 <= cell["rows"] - sum(sizes) < work.batch_size, (sum(sizes), cell["rows"])
    rate = sum(sizes[1:]) / (ends[-1] - ends[0])
    wanted = MODEL_STEPS * work.batch_size if model else cell["rows"]
    return [rate, start_up, ends[-1] + max(wanted - sum(sizes), 0) / rate, sum(sizes)]


def main(module: str, url: str, cells: str, packages: str) -> None:
    sys.path.append(packages)  # For Headrace, which trains with the same PyTorch as its peers.
    store, model = importlib.import_module(f"stores.{module}"), Model()
    warm_up(module)
    results, caches = [], os.environ["HEADRACE_CACHE"]
    for cell in json.loads(cells):
        os.environ["HEADRACE_CACHE"] = tempfile.mkdtemp(dir=caches)
        results.append(measure(store, url, cell, model if cell["model"] else None))
        gc.collect()
    print(json.dumps(results))


if __name__ == "__main__":
    main(*sys.argv[1:])
