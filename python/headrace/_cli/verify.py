"""Decode a whole data set, and list unreadable files, exact duplicates and empty classes."""

import argparse
import json
from typing import Any

from .. import _native
from .._errors import DataError
from .._storage import Place
from .._survey import survey
from .._terminal import printable
from .._versions import verify
from .opening import open_dataset


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--version",
        type=int,
        metavar="N",
        help="of a native data set (default: the checksums of all, and the rows of the newest)",
    )


def _findings(options: argparse.Namespace) -> dict[str, Any]:
    found: dict[str, Any] = {"faults": [], "duplicates": [], "empty_classes": []}
    if _native.newest_version(Place(options.path, options.storage).native):
        found["faults"] = verify(options.path, version=options.version, storage=options.storage)
    if found["faults"]:
        return found
    dataset = open_dataset(options, options.version)
    unreadable, duplicates, found["empty_classes"] = survey(dataset)
    found["faults"] = [str(error) for error in unreadable]
    found["duplicates"] = [
        [{"row": row, "location": dataset._native.location(row)} for row in rows]
        for rows in duplicates
    ]
    return found


def run(options: argparse.Namespace) -> None:
    found = _findings(options)
    faults = found["faults"]
    if options.json:
        print(json.dumps({"path": options.shown, "ok": not faults, **found}))
    else:
        lines = [f"empty class: {name}" for name in found["empty_classes"]]
        for group in found["duplicates"]:
            lines.append(
                "duplicates: "
                + ", ".join("{location} (row {row})".format(**each) for each in group)
            )
        print(*map(printable, [*lines, *(faults or [f"{options.shown}: ok"])]), sep="\n")
    if faults:
        raise DataError(faults[0] + (f"; {len(faults)} faults in all" if len(faults) > 1 else ""))
