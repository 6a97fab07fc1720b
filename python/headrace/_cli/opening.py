"""Opens the data set that a command's arguments name."""

import argparse
import json
from typing import Any

from .._dataset import Dataset
from .._fields import Image
from .._open import open as open_path


def open_dataset(options: argparse.Namespace, version: int | None = None) -> Dataset:
    own = {name: _value_of(text) for name, _, text in (o.partition("=") for o in options.option)}
    return open_path(
        options.path,
        format=options.format,
        schema=dict.fromkeys(options.image, Image()),
        storage=options.storage,
        **{"labels": options.labels, **own, **({} if version is None else {"version": version})},
    )


def _value_of(text: str) -> Any:
    try:
        return json.loads(text.lower() if text in ("True", "False") else text)
    except ValueError:
        return text
