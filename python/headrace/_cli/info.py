"""Show a data set's size, columns and classes."""

import argparse
import json

from .._classes import classes_of
from .._terminal import printable
from .opening import open_dataset

_SHOWN_CLASSES = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--all-classes", action="store_true", help="list every class")


def run(options: argparse.Namespace) -> None:
    dataset = open_dataset(options)
    found = classes_of(dataset.select("label")) if dataset.classes else None
    classes, counts = ([], []) if found is None else (found.names, found.counts)
    format = dataset._context.format
    columns = {name: repr(field) for name, field in dataset.schema.items()}
    if options.json:
        facts = {"path": options.shown, "format": format}
        facts |= {"version": dataset.version, "rows": len(dataset), "columns": columns}
        print(json.dumps({**facts, "classes": dict(zip(classes, counts, strict=True))}))
        return
    kinds = {
        "headrace": f"version {dataset.version}, of {{:,}} rows",
        "folder": "a folder of {:,} images",
    }
    what = kinds.get(format or "", f"{format}, {{:,}} rows")
    print(f"{printable(options.shown)}: {what.format(len(dataset))}")
    for name, field in columns.items():
        print(f"  {printable(name):7} {field}")
    if classes:
        print(f"{len(classes):,} classes, of {min(counts):,} to {max(counts):,} images")
    shown = len(classes) if options.all_classes else _SHOWN_CLASSES
    for name, count in zip(classes[:shown], counts, strict=False):
        print(f"{count:10,}  {printable(name)}")
    if len(classes) > shown:
        print(f"{'':10}  and {len(classes) - shown:,} more; --all-classes lists them")
