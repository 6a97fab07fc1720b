"""Measures what needs no peer: start-up, memory, views, resume, threads, shutdown, packing."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import image_data
import numpy as np
from works import CORES, MEAN, STD

import headrace as hr
from headrace import transforms as T

Data = Callable[[str], Path]


def training(folder: Path, **options: Any) -> hr.Loader:
    recipe = [T.RandomResizedCrop(224), T.RandomHorizontalFlip(), T.Normalize(MEAN, STD)]
    return hr.Loader(hr.open(folder), 64, shuffle=True, transform=recipe, **options)


def seconds(action: Callable[[], Any]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def drain(loader: hr.Loader) -> None:
    for _ in loader:
        pass


def megabytes(name: str) -> float:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(name)) * 1024 / 1e6


def zeros(rows: int) -> hr.Dataset:
    return hr.from_arrays(value=np.broadcast_to(np.uint8(0), rows))


def start(data: Data) -> str:
    folder = data("many")
    return f"first batch of 45,000 files: {seconds(lambda: next(iter(training(folder)))):.3f} s"


def memory(data: Data) -> str:
    folder, before = data("photos"), megabytes("VmRSS")
    loader, peaks = training(folder), []
    for _ in range(20):
        drain(loader)
        peaks.append(megabytes("VmHWM") - before)
    return f"peak MB beyond the imports: {peaks[1]:.0f} after 2 epochs, {peaks[-1]:.0f} after 20"


def filtering(_: Data) -> str:
    dataset = hr.from_arrays(label=np.random.default_rng(0).integers(0, 1000, 10_000_000))
    times = [seconds(lambda n=n: dataset.filter(label=range(n))) for n in (2, 500)]
    return f"filter of 10 million rows: {times[0]:.3f} s for 2 classes, {times[1]:.3f} s for 500"


def shuffling(_: Data) -> str:
    before = megabytes("VmRSS")
    took = seconds(lambda: next(iter(hr.Loader(zeros(10**9), 256, shuffle=True, with_index=True))))
    return f"a billion shuffled rows: {took * 1e3:.1f} ms, {megabytes('VmHWM') - before:.0f} MB"


def resume(_: Data) -> str:
    loader = hr.Loader(zeros(10**9), 256, shuffle=True, with_index=True)
    saved = loader.state_dict()

    def first_batch_after(step: int) -> None:
        loader.load_state_dict({**saved, "position": 256 * step})
        next(iter(loader))

    early, late = (
        statistics.median(seconds(lambda n=step: first_batch_after(n)) for _ in range(200))
        for step in (1, 1_000_000)
    )
    return f"resume: {early * 1e3:.2f} ms at step 1, {late * 1e3:.2f} ms at step 1,000,000"


def threads(data: Data) -> str:
    import torch

    weights = torch.randn(768, 768)
    counts = [None, *sorted({1, max(CORES // 2, 1), CORES, CORES + 1, 2 * CORES})]
    loaders = {count: training(data("photos"), threads=count) for count in counts}

    def rate(loader: hr.Loader, products: int) -> float:
        begin = time.perf_counter()
        for _ in loader:
            for _ in range(products):
                weights @ weights
        return len(loader.dataset) / (time.perf_counter() - begin)

    lines = []
    for name, products in (("no model", 0), ("a model on all cores", 3)):
        rounds = [{count: rate(loaders[count], products) for count in counts} for _ in range(5)]
        rates = {count: statistics.median(each[count] for each in rounds) for count in counts}
        share = rates[None] / max(rates[count] for count in counts[1:])
        listed = ", ".join(f"{count}: {value:,.0f}" for count, value in rates.items())
        lines.append(f"threads, {name}: None is {share:.1%} of the best ({listed})")
    return "\n".join(lines)


def shutdown(data: Data) -> str:
    batches = iter(training(data("large")))
    next(batches)
    busy = seconds(batches.close)
    batches = iter(training(data("photos")))
    next(batches)
    time.sleep(1)
    before = time.process_time()
    time.sleep(1)
    idle = time.process_time() - before
    return (
        f"break among 12-megapixel files: {busy * 1e3:.0f} ms; CPU in an idle second: {idle:.4f} s"
    )


def packed(data: Data) -> str:
    with tempfile.TemporaryDirectory(dir=data("photos").parent) as folder:
        hr.convert(hr.open(data("photos")), folder)
        loader = training(Path(folder))
        first, *later = (len(loader.dataset) / seconds(lambda: drain(loader)) for _ in range(4))
    return f"packed photos: {first:,.0f} images/s at first, {statistics.mean(later):,.0f} later"


def opening(data: Data) -> str:
    with tempfile.TemporaryDirectory(dir=data("photos").parent) as folder:
        with hr.create(folder, {"id": hr.Tensor("int64"), "label": hr.Tensor("int16")}) as writer:
            for first in range(0, 10**8, 10**6):
                ids = np.arange(first, first + 10**6)
                writer.extend({"id": ids, "label": ids % 1000})
        before = megabytes("VmRSS")
        took = seconds(lambda: hr.open(folder)[77_777_777])
        grown = megabytes("VmRSS") - before
    return f"opening 100 million rows and reading one: {took * 1e3:.1f} ms, {grown:.0f} MB"


def cold(data: Data) -> str:
    """Arrays of a photograph's size need no decoding, so the disk is the limit."""
    pixels = np.random.default_rng(0).integers(0, 256, (1, 110_000), np.uint8)
    with tempfile.TemporaryDirectory(dir=data("photos").parent) as folder:
        dataset = hr.convert(hr.from_arrays(x=np.broadcast_to(pixels, (10_000, 110_000))), folder)
        files = sorted(Path(folder).glob("shards/*"))

        def read(path: Path) -> None:
            room = bytearray(1 << 20)
            with path.open("rb", buffering=0) as file:
                while file.readinto(room):
                    pass

        def read_plainly(readers: int) -> None:
            with ThreadPoolExecutor(readers) as pool:
                list(pool.map(read, files))

        def rate(action: Callable[[], None]) -> float:
            for path in files:
                with path.open("rb") as file:
                    os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
            return sum(path.stat().st_size for path in files) / 1e6 / seconds(action)

        loaders = [hr.Loader(dataset, 64, shuffle=shuffle) for shuffle in (False, True)]
        actions = [partial(read_plainly, readers) for readers in (1, 4, 32)]
        actions += [partial(drain, loader) for loader in loaders]
        rounds = [[rate(action) for action in actions] for _ in range(3)]
    *plain, in_order, shuffled = np.median(rounds, 0)
    return (
        f"cold MB/s: {max(plain):,.0f} plainly, {in_order:,.0f} in order, {shuffled:,.0f} shuffled"
    )


FIGURES = {
    figure.__name__: figure
    for figure in (
        start,
        memory,
        filtering,
        shuffling,
        resume,
        threads,
        shutdown,
        packed,
        opening,
        cold,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=Path, required=True, help="a flat folder of JPEGs")
    parser.add_argument("--data", type=Path, required=True, help="where to keep generated data")
    parser.add_argument("--only", choices=FIGURES)
    options = parser.parse_args()

    def data(name: str) -> Path:
        return image_data.make(name, options.data, options.photos)

    if options.only:
        print(FIGURES[options.only](data))
        return
    for name in ("photos", "many", "large"):
        data(name)
    for name in FIGURES:  # Each in a new process, with an empty cache.
        with tempfile.TemporaryDirectory(dir=options.data) as cache:
            environment = {**os.environ, "HEADRACE_CACHE": cache}
            subprocess.run([sys.executable, *sys.argv, "--only", name], env=environment, check=True)


if __name__ == "__main__":
    main()
