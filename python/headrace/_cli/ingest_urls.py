"""Download the images of a table of URLs. Run it again to go on after it was cut off."""

import argparse
import json
import resource
import time

from .._ingest import ingest_urls
from .._journal import FAILURES
from .._terminal import printable
from .opening import open_dataset

_PASSED_ON = (
    "url_column",
    "image_column",
    "max_side",
    "quality",
    "connections",
    "per_host",
    "timeout",
    "max_bytes",
    "allow_private",
    "threads",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("output", metavar="OUT", help="a new or empty folder")
    add("--url-column", metavar="NAME", help="default: url")
    add("--image-column", metavar="NAME", help="of the new column (default: image)")
    add("--max-side", type=int, metavar="N", help="shrink larger images to this, as JPEG")
    add("--quality", type=int, metavar="Q", help="encode all images anew as JPEG, from 1 to 100")
    add("--connections", type=int, metavar="N", help="downloads in flight (default: 2000)")
    add("--per-host", type=int, metavar="N", help="of them from one host (default: 16)")
    add("--timeout", type=float, metavar="SECONDS", help="for one URL (default: 10)")
    add("--max-bytes", metavar="SIZE", help="of one file (default: 20MiB)")
    add("--allow-private", action="store_true", help="reach private and loopback addresses too")
    add("--ray", action="store_true", help="spread the work over a Ray cluster")
    add("--threads", type=int, metavar="N", help="for checking and resizing (default: all cores)")


def run(options: argparse.Namespace) -> None:
    start = time.monotonic()
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    given = {name: value for name in _PASSED_ON if (value := getattr(options, name)) is not None}
    engine = "ray" if options.ray else "local"
    dataset, failures = ingest_urls(
        open_dataset(options),
        options.output,
        storage=options.storage,
        **{**given, "engine": engine},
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
