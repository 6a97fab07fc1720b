"""Look at a data set in a browser. The page is served on loopback, until Ctrl-C."""

import argparse
import ast
import functools
import json

from .. import _arguments
from .._errors import ArgumentError
from .._terminal import printable
from .._transform import CLASSES, Transform
from .._versions import history
from .opening import open_dataset

_USUAL = "RandomResizedCrop(224), RandomHorizontalFlip(), TrivialAugmentWide()"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--port", type=int, default=0, help="default: any that is free")
    add(
        "--transform",
        default=_USUAL,
        metavar="LIST",
        help=f"for the augmented samples (default: {_USUAL})",
    )


def _value_of(node: ast.expr) -> object:
    """Calls make transforms, and all else is a literal. No code runs."""
    if isinstance(node, ast.List | ast.Tuple):
        return [_value_of(each) for each in node.elts]
    if not isinstance(node, ast.Call):
        return ast.literal_eval(node)
    name = ast.unparse(node.func).removeprefix("T.")
    if name not in CLASSES:
        raise ArgumentError(f"there is no transform {name}")
    named = {str(each.arg): _value_of(each.value) for each in node.keywords}
    return CLASSES[name](*map(_value_of, node.args), **named)


def _transforms_in(text: str) -> list[Transform]:
    try:
        listed = _value_of(
            ast.parse(f"[{text.strip().removeprefix('[').removesuffix(']')}]", mode="eval").body
        )
    except (SyntaxError, ValueError) as error:
        raise ArgumentError(f"--transform: {error}") from None
    if not isinstance(listed, list) or not all(isinstance(each, Transform) for each in listed):
        raise ArgumentError(f"--transform must be like {_USUAL}")
    return listed


def run(options: argparse.Namespace) -> None:
    from .._view.pages import Site  # Importing a web server takes a while.
    from .._view.server import Server

    transforms = _transforms_in(options.transform)
    newest = open_dataset(options)
    commits = history(options.path, storage=options.storage) if newest.version else []
    versions = [commit for commit in commits if not commit["dropped"]]
    site = Site(
        options.shown, newest, versions, functools.partial(open_dataset, options), transforms
    )
    with Server(site, _arguments.integer("--port", options.port, 0, 65535)) as server:
        line = f"{printable(options.shown)} is at {server.url}"
        print(json.dumps({"url": server.url}) if options.json else line, flush=True)
        server.serve_forever()
