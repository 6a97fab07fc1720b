"""Brings the many forms of `transform` and `batch_transform` to plain lists."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from . import _albumentations, _native, _torchvision, _values
from ._dataset import Dataset
from ._errors import ArgumentError, ColumnError
from ._fields import Image, Tensor, Text
from ._pillow import Pillow
from ._targets import JointTransform, places_among
from ._tokenizing import Tokenize
from ._transform import CLASSES, Transform

# These work on batches, but may also end the list of a column.
_OF_TOKENS = (Tokenize, CLASSES["MaskTokens"], CLASSES["PadBatch"])


def resolve(
    dataset: Dataset, transform: Any, batch_transform: Any, targets: Sequence[_native.TargetColumn]
) -> tuple[dict[str | None, list[Any]], list[Any]]:
    """The steps of each column, or under None of the whole sample, and then those of batches."""
    schema = dataset.schema
    given: dict[str | None, Any] = {None: transform}
    if isinstance(transform, Mapping):
        for name in set(transform) - set(schema):
            raise ColumnError(
                f"no column {name!r} to transform; the columns are {', '.join(schema)}"
            )
        given = dict(transform)
    lists: dict[str | None, list[Any]] = {}
    for_batches: list[tuple[Any, str | None]] = []
    for name, steps in given.items():
        items = list(_flattened(steps))
        end = len(items)
        while end > 0 and isinstance(items[end - 1], _OF_TOKENS):
            end -= 1
        for_batches += [(item, name) for item in items[end:]]
        if end > 0 and name is None and not _is_for_images(steps):
            lists[None] = items
        elif end > 0:
            column = _image_column(dataset) if name is None else name
            leads = column == "image" or "image" not in schema
            lists[column] = _adapted(items[:end], column, targets if leads else [])
    if places := places_among(targets):  # Python code may move an image too.
        moving = {str(name) for name, items in lists.items() if any(map(_moves, items))}
        _native.leader_among(dataset._native, moving, places[0].name)
    for_batches += [(item, None) for item in _flattened(batch_transform)]
    texts = [name for name, field in schema.items() if isinstance(field, Text)]
    # Python code that comes first may have made any column.
    known = None not in lists and not (
        for_batches and not isinstance(for_batches[0][0], _OF_TOKENS)
    )
    return lists, [
        _for_batches(item, column, texts if known else None) for item, column in for_batches
    ]


def _moves(item: Any) -> bool:
    if isinstance(item, Transform):
        return bool(item._native and item._native.moves)
    return isinstance(item, JointTransform) and item.moves


def _flattened(steps: Any) -> Iterator[Any]:
    if isinstance(steps, CLASSES["Compose"]):
        steps = steps._arguments["transforms"]
    if isinstance(steps, list | tuple):
        for item in steps:
            yield from _flattened(item)
    elif steps is not None:
        yield steps


def _is_for_images(steps: Any) -> bool:
    foreign = _torchvision.is_transform(steps) or _albumentations.is_pipeline(steps)
    return foreign or isinstance(steps, list | tuple | Transform | Pillow)


def _adapted(items: list[Any], column: str, targets: Sequence[_native.TargetColumn]) -> list[Any]:
    result = []
    for theirs, run in itertools.groupby(items, _torchvision.is_transform):
        if theirs:
            result += _torchvision.translate(list(run), column, targets)
            continue
        for item in run:
            foreign = _albumentations.is_pipeline(item)
            result.append(_albumentations.Pipeline(item, column, targets) if foreign else item)
    return result


def _for_batches(item: Any, column: str | None, texts: list[str] | None) -> Any:
    if isinstance(item, Tokenize):
        return item._bound(texts, column)
    if isinstance(item, Transform) and column is not None:
        return item._with(column=column)
    return _torchvision.translate_for_batches(item)


def _image_column(dataset: Dataset) -> str:
    schema = dataset.schema
    names = [name for name, field in schema.items() if isinstance(field, Image)]
    if not names:
        names = [n for n, f in schema.items() if isinstance(f, Tensor) and len(f.shape) in (2, 3)]
        names = ["image"] if "image" in schema else names
    if not names and list(schema) == [_values.BARE]:
        return _values.BARE
    if len(names) != 1:
        found = f"{len(names)} ({', '.join(names)})" if names else "none"
        raise ArgumentError(
            f"a list of transforms is for the one image column, but there are {found}; "
            "pass a dict of lists by column"
        )
    return names[0]
