"""Time the loader on a data set, and say what limits it."""

import argparse
import itertools
import json
import time
from typing import Any

from .. import _arguments
from .. import transforms as T
from .._dataset import Dataset
from .._errors import ArgumentError
from .._fields import Image
from .._loader import Loader
from .._terminal import ProgressBar
from .opening import open_dataset


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    sweep: dict[str, Any] = {"type": _numbers, "nargs": "+", "metavar": "N"}
    add("--batch-size", **sweep, default=[[64]], help="one, or several to sweep (default: 64)")
    add(
        "--threads", **sweep, default=[[None]], help="one, or several to sweep (default: all cores)"
    )
    add(
        "--recipe",
        choices=("train", "val", "decode"),
        default="train",
        help="train: random resized crop, flip, normalize (the default); "
        "val: resize, center crop, normalize; decode: no transform",
    )
    add("--size", type=int, default=224, help="the side of the output images (default: 224)")
    add("--epochs", type=int, default=3, help="of each run (default: 3)")
    add("--seconds", type=float, default=10, help="end a run after this long (default: 10)")
    add("--skip-errors", action="store_true", help="go on after a bad sample")
    add("--plot", metavar="FILE", help="draw images/s as .png, .svg or .pdf; needs matplotlib")
    add("--trace", metavar="FILE", help="write the fastest run's timeline for Perfetto")


def _numbers(text: str) -> list[int]:
    return [int(part) for part in text.split(",")]


def _recipe(name: str, size: int) -> list[T.Transform]:
    normalize = T.Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
    if name == "train":
        return [T.RandomResizedCrop(size), T.RandomHorizontalFlip(), normalize]
    return [T.Resize(size * 8 // 7), T.CenterCrop(size), normalize] if name == "val" else []


def _measure(
    dataset: Dataset, options: argparse.Namespace, batch_size: int, threads: int | None
) -> tuple[Loader, dict[str, Any]]:
    loader = Loader(
        dataset,
        batch_size,
        shuffle=True,
        distributed=False,
        transform=_recipe(options.recipe, options.size),
        threads=threads,
        stack_images=options.recipe != "decode",
        on_error="skip" if options.skip_errors else "raise",
    )
    epochs: list[tuple[int, float]] = []
    begin = now = time.monotonic()
    with ProgressBar(f"batch {batch_size}") as bar:
        for epoch in range(options.epochs):
            images, start = 0, now
            for step, batch in enumerate(loader, 1):
                images += len(batch["image"])
                now = time.monotonic()
                done = (epoch + step / len(loader)) / options.epochs
                bar.show(max(done, (now - begin) / max(options.seconds, 1e-9)))
                if now - begin > options.seconds:
                    break
            epochs.append((images, now - start))
            if now - begin > options.seconds:
                break
    later = epochs[1:] or epochs
    stats = loader.stats()
    del stats["timeline"]
    return loader, {
        "batch_size": batch_size,
        "threads": stats["threads"],
        "images_per_second": sum(n for n, _ in later) / sum(seconds for _, seconds in later),
        "first_epoch_images_per_second": epochs[0][0] / epochs[0][1],
        "report": loader.report(),
        "stats": stats,
    }


def _plot(runs: list[dict[str, Any]], path: str) -> None:
    figure = _figure_class()(figsize=(6, 4), layout="constrained")
    axes = figure.subplots()
    sizes = sorted({run["batch_size"] for run in runs})
    across, by = ("batch_size", "threads") if len(sizes) > 1 else ("threads", "batch_size")
    for value in sorted({run[by] for run in runs}):
        line = sorted((run[across], run["images_per_second"]) for run in runs if run[by] == value)
        axes.plot(*zip(*line, strict=True), marker="o", label=str(value))
    ticks = sorted({run[across] for run in runs})
    axes.set_xscale("log", base=2)
    axes.set_xticks(ticks, [str(tick) for tick in ticks])
    axes.set(xlabel=across.replace("_", " "), ylabel="images/s", ylim=(0, None))
    axes.legend(title=by.replace("_", " "))
    figure.savefig(path)


def _figure_class() -> Any:
    return _arguments.require("matplotlib.figure", "--plot").Figure


def run(options: argparse.Namespace) -> None:
    _arguments.integer("--epochs", options.epochs, 1)
    if options.plot:  # Found out before the work, not after it.
        _figure_class()
        _arguments.choice("the ending of --plot", options.plot[-4:], (".png", ".svg", ".pdf"))
    dataset = open_dataset(options)
    if not isinstance(dataset.schema.get("image"), Image):
        raise ArgumentError(f"{options.shown} has no column of images named 'image' to time")
    dataset = dataset.select(*(name for name in ("image", "label") if name in dataset.schema))
    settings = itertools.product(
        itertools.chain(*options.batch_size), itertools.chain(*options.threads)
    )
    runs: list[dict[str, Any]] = []
    best: dict[str, Any] = {"images_per_second": -1}
    for batch_size, threads in settings:
        loader, result = _measure(dataset, options, batch_size, threads)
        runs.append(result)
        if result["images_per_second"] > best["images_per_second"]:
            best = result
            if options.trace:
                loader.save_trace(options.trace)
        if not options.json:
            print(
                f"batch {batch_size}, {result['threads']} threads: "
                f"{result['images_per_second']:,.0f} images/s "
                f"(first epoch {result['first_epoch_images_per_second']:,.0f})"
            )
    if options.plot:
        _plot(runs, options.plot)
    print(json.dumps({**best, "runs": runs}) if options.json else f"\n{best['report']}")
