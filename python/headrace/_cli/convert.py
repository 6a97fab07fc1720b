"""Pack a data set into the native format. Run it again to go on after it was cut off."""

import argparse
import json
import sys
import time
import warnings

from .._convert import convert
from .._terminal import printable
from .opening import open_dataset


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("output", metavar="OUT", help="a new or empty folder")
    add("--max-side", type=int, metavar="N", help="shrink larger images to this, as JPEG")
    add("--quality", type=int, metavar="Q", help="encode all images anew as JPEG, from 1 to 100")
    add("--compression", choices=("raw", "lz4", "zstd"), help="for all but image files")
    add("--no-seek-points", action="store_true", help="read only the header of each JPEG")
    add("--skip-errors", action="store_true", help="leave out bad samples, and list them")
    add("--ray", action="store_true", help="spread the work over a Ray cluster")
    add("--threads", type=int, metavar="N", help="default: all cores")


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
            max_side=options.max_side,
            quality=options.quality,
            on_error="skip" if options.skip_errors else "raise",
            engine="ray" if options.ray else "local",
            threads=options.threads,
            storage=options.storage,
        )
    for note in notes:
        print(f"headrace: {printable(str(note.message))}", file=sys.stderr)
    seconds, skipped = time.monotonic() - start, len(source) - len(result)
    if options.json:
        print(json.dumps({"rows": len(result), "skipped": skipped, "seconds": seconds}))
    else:
        left_out = f", {skipped:,} skipped" if skipped else ""
        print(f"{printable(options.output)}: {len(result):,} rows{left_out}, in {seconds:.1f} s")
