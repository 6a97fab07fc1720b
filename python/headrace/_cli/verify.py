"""Check every byte of a native data set."""

import argparse
import json

from .._errors import DataError
from .._terminal import printable
from .._versions import verify


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--version", type=int, metavar="N", help="only this one (default: all)")


def run(options: argparse.Namespace) -> None:
    faults = verify(options.path, version=options.version, storage=options.storage)
    if options.json:
        print(json.dumps({"path": options.shown, "ok": not faults, "faults": faults}))
    else:
        print(*map(printable, faults or [f"{options.shown}: ok"]), sep="\n")
    if faults:
        raise DataError(faults[0] + (f"; {len(faults)} faults in all" if len(faults) > 1 else ""))
