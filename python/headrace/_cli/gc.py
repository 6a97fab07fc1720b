"""Remove the files of a native data set that no version and no running writer needs."""

import argparse
import json

from .._versions import gc


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--keep", type=int, metavar="N", help="first drop all but the newest N versions, for good"
    )


def run(options: argparse.Namespace) -> None:
    gone = gc(options.path, keep=options.keep, storage=options.storage)
    line = "dropped {versions:,} versions; removed {files:,} files of {bytes:,} bytes"
    print(json.dumps(gone) if options.json else line.format(**gone))
