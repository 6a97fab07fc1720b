"""The arguments of the commands that write a data set."""

import argparse
from typing import Any


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("output", metavar="OUT", help="a new or empty folder")
    add("--max-side", type=int, metavar="N", help="shrink larger images to this, as JPEG")
    add("--quality", type=int, metavar="Q", help="encode all images anew as JPEG, from 1 to 100")
    add("--ray", action="store_true", help="spread the work over a Ray cluster")
    add("--threads", type=int, metavar="N", help="for checking and resizing (default: all cores)")


def settings(options: argparse.Namespace) -> dict[str, Any]:
    given = {name: getattr(options, name) for name in ("max_side", "quality", "threads", "storage")}
    return {**given, "engine": "ray" if options.ray else "local"}
