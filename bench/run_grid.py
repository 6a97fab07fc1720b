"""Times first epochs over the whole grid: loader, data, batch size, workers, disk or S3, filtered
or not, with a step of ResNet-18 or without. Every cell goes into grid.csv, beside the data."""

import argparse
import collections
import csv
import dataclasses
import itertools
import json
import os
import statistics
import sys
import sysconfig
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import image_data
from harness import parse_options, python_of, run_script, stay_on_loopback
from run_remote import slow_bucket
from works import CORES, Work, image_files

DATA = {
    "cifar": Work("tiny-png", "flip", 32),
    "noise": Work("some-noise", "flip", 256),
    "coco": Work("some-coco", "train", 224),
}
# Each loader's module, its environment, and its setting to write with; None for files as they are.
LOADERS: dict[str, tuple[str, str, dict[str, Any] | None]] = {
    "Headrace, files": ("headrace", "torch", None),
    "Headrace, packed": ("headrace", "torch", {}),
    "Headrace, as JPEG": ("headrace", "torch", {"quality": 90}),  # As FFCV stores them.
    "PyTorch": ("pytorch", "stores", None),
    "DALI": ("dali", "dali", None),
    "FFCV": ("ffcv", "ffcv", {}),
    "WebDataset": ("webdataset", "stores", {"shard_bytes": 4e6}),
    "LitData": ("litdata", "stores", {"shard_bytes": 4e6}),
    "Squirrel": ("squirrel", "stores", {"shard_bytes": 4e6}),
    "Deep Lake": ("deeplake", "stores", {}),
    "Lance": ("lance", "stores", {}),
}


class Cell(NamedTuple):
    data: str
    place: str
    model: int
    filtered: int
    batch_size: int
    workers: int


Results = dict[Cell, dict[str, list[float]]]


def source_of(name: str, options: argparse.Namespace) -> Path:
    if name != "coco":
        return image_data.make(DATA[name].data, options.data, options.photos)
    files = (
        path.read_bytes() for path in sorted(image_data.coco_images(options.coco).glob("*.jpg"))
    )
    return image_data.ready(
        options.data / "some-coco", lambda to: image_data.write_copies(to, files, 1024)
    )


def described(cell: Cell, source: Path, setting: dict[str, Any]) -> dict[str, Any]:
    kept = image_data.CLASSES // 2 if cell.filtered else None
    work = dataclasses.replace(DATA[cell.data], batch_size=cell.batch_size, kept_labels=kept)
    return {
        "work": dataclasses.asdict(work),
        "setting": {"workers": cell.workers, **setting},
        "rows": len(image_files(source, work)),
        "model": cell.model,
    }


def measure(data: str, bucket: Any, options: argparse.Namespace) -> Iterator[tuple[Cell, str, Any]]:
    source = source_of(data, options)
    loose = bucket.copy(source, data)
    axes = [
        *itertools.product([0], (0, 1), options.batch_sizes, options.workers),
        *itertools.product([1], (0, 1), options.model_batch_sizes, options.model_workers),
    ]
    for name, (module, environment, writing) in LOADERS.items():
        if options.only and module not in options.only:
            continue
        python, packages = python_of(environment, options), sysconfig.get_path("platlib")
        with tempfile.TemporaryDirectory(dir=options.data) as copy:
            places = {"disk": str(source), "S3": loose}
            if writing is not None:
                writer = Path(sys.executable) if module == "headrace" else python
                arguments = [module, source, f"{copy}/out", json.dumps(writing)]
                run_script(writer, "measure_remote.py", arguments, options.data)
                places = {"disk": f"{copy}/out"}
                if module != "ffcv":  # It reads from a disk alone.
                    places["S3"] = bucket.copy(f"{copy}/out", f"{data}-{Path(copy).name}")
            setting = {"original": str(source)} if module in ("pytorch", "dali") else {}
            for place, url in places.items():
                cells = [Cell(data, place, *values) for values in axes]
                given = json.dumps([described(cell, source, setting) for cell in cells])
                arguments = [module, url, given, packages]
                try:
                    runs = run_script(
                        python, "measure_grid.py", arguments, options.data, 90 * len(cells)
                    )
                except SystemExit as failure:
                    print(f"{name}, {data}, {place}: {str(failure)[-600:]}", flush=True)
                    continue
                yield from ((cell, name, run) for cell, run in zip(cells, runs, strict=True))


def summarize(results: Results) -> None:
    """In each cell: packed data beside all peers, files beside those that read files, and
    JPEG copies beside FFCV's."""
    ratios = collections.defaultdict(list)
    for cell, runs in results.items():
        for ours in (name for name in runs if "Headrace" in name):
            fits = [n for n in runs if LOADERS[n][2] is None or LOADERS[ours][2] is not None]
            fits = [n for n in fits if n == "FFCV" or "JPEG" not in ours]
            if peers := [runs[name] for name in fits if "Headrace" not in name]:
                rates, start_ups, totals, _ = zip(*peers, strict=True)
                rate, start_up, total, _ = runs[ours]
                ratios[(*cell[:3], ours)].append(
                    (rate / max(rates), min(start_ups) / start_up, min(totals) / total)
                )
    print("times the best peer, as the median (and the least): images/s, start-up, total")
    for (data, place, model, ours), cells in sorted(ratios.items()):
        listed = "".join(
            f"{statistics.median(c):7.1f} ({min(c):.1f})" for c in zip(*cells, strict=True)
        )
        print(f"  {data:6}{place:5}{'ResNet-18' if model else '':10}{ours:18}{listed}")


def main() -> None:
    sizes, counts = [16, 64], [1, CORES]
    options = parse_options(
        __doc__,
        DATA,
        batch_sizes=sizes,
        workers=counts,
        model_batch_sizes=sizes,
        model_workers=counts,
    )
    stay_on_loopback()
    results: Results = collections.defaultdict(dict)
    with (
        slow_bucket(options.data) as (bucket, endpoint, _),
        (options.data / "grid.csv").open("w", 1) as file,
    ):
        os.environ["AWS_ENDPOINT_URL"] = endpoint
        table = csv.writer(file)
        table.writerow(
            [*Cell._fields, "loader", "images_per_second", "start_up", "total", "images"]
        )
        for data in options.works:
            if data == "coco" and options.coco is None:
                print("coco: left out, since --coco is not given")
                continue
            for cell, name, run in measure(data, bucket, options):
                results[cell][name] = run
                table.writerow([*cell, name, *(f"{value:.6g}" for value in run)])
    summarize(results)


if __name__ == "__main__":
    main()
