"""The `headrace` command."""

import argparse
import os
import sys
from collections.abc import Sequence

from .. import __version__
from .._errors import Error
from .._storage import Place
from .._terminal import printable
from . import bench, convert, gc, info, ingest_urls, log, verify, view

_STORAGE = {
    "endpoint_url": "of an S3 server other than AWS",
    "region": "of the bucket",
    "profile": "in ~/.aws",
    "anonymous": "send no credentials",
    "cache_dir": "of the disk cache",
    "cache_size": "such as 100GB; 0 for none",
}


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="headrace", description="Looks at, times and packs data sets."
    )
    parser.add_argument("--version", action="version", version=f"headrace {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in (info, view, bench, convert, ingest_urls, verify, log, gc):
        name = module.__name__.rpartition(".")[2].replace("_", "-")
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        if module in (log, gc):
            command.add_argument("path", metavar="PATH", help="a native data set")
        else:
            command.add_argument("path", metavar="PATH", help="a file, folder, glob or URL")
            command.add_argument("--format", help="default: detect it")
            command.add_argument(
                "--image", action="append", default=[], metavar="COLUMN", help="read it as images"
            )
            command.add_argument(
                "--option",
                action="append",
                default=[],
                metavar="NAME=VALUE",
                help="of the format, such as images=val2017 or split=train",
            )
            command.add_argument(
                "--labels",
                action=argparse.BooleanOptionalAction,
                help="whether subfolders are classes, if images also lie beside them",
            )
        command.add_argument("--json", action="store_true", help="print the figures as JSON")
        _add_storage_arguments(command)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    options = parser.parse_args(arguments)
    options.storage = {key: getattr(options, key) for key in _STORAGE}
    try:
        options.shown = str(Place(options.path, options.storage))
        options.run(options)
        sys.stdout.flush()
    except BrokenPipeError:  # As from `| head`. Python would complain again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (Error, OSError) as error:
        print(f"headrace: {printable(_with_flags(str(error)))}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _add_storage_arguments(command: argparse.ArgumentParser) -> None:
    group = command.add_argument_group("storage")
    for key, text in _STORAGE.items():
        flag = "--" + key.replace("_", "-")
        group.add_argument(flag, action="store_true" if key == "anonymous" else "store", help=text)


def _with_flags(message: str) -> str:
    """Words the library's advice for the command line."""
    flags = {
        'on_error="skip"': "--skip-errors",
        "labels=True": "--labels",
        "labels=False": "--no-labels",
        "format=": "--format",
        "image_column": "--image-column",
    }
    for parameter, flag in flags.items():
        message = message.replace(parameter, flag)
    return message
