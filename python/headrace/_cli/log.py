"""List the versions of a native data set."""

import argparse
import json

from .._versions import history


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--last", type=int, default=0, metavar="N", help="only the newest N")


def run(options: argparse.Namespace) -> None:
    commits = history(options.path, storage=options.storage)[-max(options.last, 0) :]
    if options.json:
        print(json.dumps(commits))
        return
    print(f"{'version':>7}  {'time (UTC)':19}  {'operation':11}  {'rows':>13}")
    for commit in commits:
        time = commit["time"][:19].replace("T", " ")
        line = f"{commit['version']:7}  {time}  {commit['operation']:11}  {commit['rows']:13,}"
        print(line + ("  dropped" if commit["dropped"] else ""))
