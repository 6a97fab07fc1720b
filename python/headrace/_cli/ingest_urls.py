"""Download the images of a table of URLs. Run it again to go on after it was cut off."""

import argparse
import json
import resource
import time

from .._ingest import ingest_urls
from .._journal import FAILURES
from .._terminal import printable
from . import packing
from .opening import open_dataset

_PASSED_ON = (
    "url_column",
    "image_column",
    "connections",
    "per_host",
    "timeout",
    "max_bytes",
    "allow_private",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    packing.add_arguments(parser)
    add = parser.add_argument
    add("--url-column", metavar="NAME", help="default: url")
    add("--image-column", metavar="NAME", help="of the new column (default: image)")
    add("--connections", type=int, metavar="N", help="downloads in flight (default: 2000)")
    add("--per-host", type=int, metavar="N", help="of them from one host (default: 16)")
    add("--timeout", type=float, metavar="SECONDS", help="for one URL (default: 10)")
    add("--max-bytes", metavar="SIZE", help="of one file (default: 20MiB)")
    add("--allow-private", action="store_true", help="reach private and loopback addresses too")


def run(options: argparse.Namespace) -> None:
    start = time.monotonic()
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    given = {name: value for name in _PASSED_ON if (value := getattr(options, name)) is not None}
    dataset, failures = ingest_urls(
        open_dataset(options),
        options.output,
        **given,
        **packing.settings(options),
    )
    seconds, failed = time.monotonic() - start, sum(failures.values())
    if options.json:
        print(
            json.dumps(
                {"rows": len(dataset), "failed": failed, "reasons": failures, "seconds": seconds}
            )
        )
        return
    print(f"{printable(options.output)}: {len(dataset):,} rows in {seconds:.1f} s")
    if failures:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in failures.items())
        print(f"{failed:,} failed, as {FAILURES} there lists: {reasons}")
