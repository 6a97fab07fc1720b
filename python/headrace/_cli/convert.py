"""Pack a data set into the native format. Run it again to go on after it was cut off."""

import argparse
import json
import sys
import time
import warnings

from .._convert import convert
from .._terminal import printable
from . import packing
from .opening import open_dataset


def add_arguments(parser: argparse.ArgumentParser) -> None:
    packing.add_arguments(parser)
    add = parser.add_argument
    add("--compression", choices=("raw", "lz4", "zstd"), help="for all but image files")
    add("--no-seek-points", action="store_true", help="read only the header of each JPEG")
    add("--skip-errors", action="store_true", help="leave out bad samples, and list them")


def run(options: argparse.Namespace) -> None:
    start = time.monotonic()
    source = open_dataset(options)
    with warnings.catch_warnings(record=True) as notes:
        warnings.simplefilter("always")
        result = convert(
            source,
            options.output,
            compression=options.compression,
            seek_points=not options.no_seek_points,
            on_error="skip" if options.skip_errors else "raise",
            **packing.settings(options),
        )
    for note in notes:
        print(f"headrace: {printable(str(note.message))}", file=sys.stderr)
    seconds, skipped = time.monotonic() - start, len(source) - len(result)
    if options.json:
        print(json.dumps({"rows": len(result), "skipped": skipped, "seconds": seconds}))
    else:
        left_out = f", {skipped:,} skipped" if skipped else ""
        print(f"{printable(options.output)}: {len(result):,} rows{left_out}, in {seconds:.1f} s")
