"""Times each feature through Python, the command or features.cc. run_interfaces.py starts it."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from contestants.headrace import transform_of
from works import WORKS

import headrace as hr

SINGLE_ROWS = 200


def seconds_of(features: dict[str, Callable[[], Any]]) -> dict[str, float]:
    seconds = {}
    for name, action in features.items():
        start = time.perf_counter()
        action()
        seconds[name] = time.perf_counter() - start
    return seconds


def python(path: str, out: str) -> dict[str, float]:
    def opened() -> hr.Dataset:
        return hr.open(path, schema={"image": hr.Image()})

    opening = seconds_of({"open": opened})
    dataset, recipe = opened(), transform_of(WORKS["photos"])
    loader = hr.Loader(dataset, 64, shuffle=True, transform=recipe)
    pipeline, images = hr.Pipeline(recipe), dataset.select("image")
    return opening | seconds_of(
        {
            "first epoch": lambda: all(loader),
            "later epoch": lambda: all(loader),
            "verify": lambda: hr.survey(opened()),
            "convert": lambda: hr.convert(opened(), out),
            "single rows": lambda: all(dataset[row] for row in range(SINGLE_ROWS)),
            "serve": lambda: sum(len(pipeline(images.raw(r)["image"])) for r in range(SINGLE_ROWS)),
        }
    )


def command(path: str, out: str) -> dict[str, float]:
    """With the start of its process, but for the epochs, which it times itself."""

    def run(name: str, *arguments: str) -> Any:
        line = [Path(sys.executable).with_name("headrace"), name, path, *arguments]
        done = subprocess.run([*line, "--image", "image", "--json"], capture_output=True)
        assert done.stdout, done.stderr
        return json.loads(done.stdout)

    opening, rows = seconds_of({"open": lambda: run("info")}), run("info")["rows"]
    (timed,) = run("bench", "--epochs", "2", "--seconds", "600")["runs"]
    epochs = {
        "first epoch": rows / timed["first_epoch_images_per_second"],
        "later epoch": rows / timed["images_per_second"],
    }
    others = {"verify": lambda: run("verify"), "convert": lambda: run("convert", out)}
    return opening | epochs | seconds_of(others)


def cpp(path: str, out: str) -> dict[str, float]:
    program = Path(__file__).parents[1] / "build/release/bench/features"
    return json.loads(
        subprocess.run([program, path, out], stdout=subprocess.PIPE, check=True).stdout
    )


if __name__ == "__main__":
    os.sync()
    print(json.dumps(globals()[sys.argv[1]](sys.argv[2], f"{os.environ['HEADRACE_CACHE']}/packed")))
