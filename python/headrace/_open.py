"""The ways to get a Dataset."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from . import _arguments, _native, _values
from ._columns import make_column
from ._dataset import Context, Dataset, concat
from ._errors import ArgumentError, ArgumentTypeError
from ._fields import Field
from ._python_table import PythonTable

PathLike = str | bytes | os.PathLike[str]


def open(
    path: PathLike | Sequence[PathLike],
    *,
    format: str | None = None,
    schema: Mapping[str, Field] | None = None,
    storage: Mapping[str, Any] | None = None,
    labels: bool | None = None,
) -> Dataset:
    """Opens a folder of class folders or of images, or a list of such folders as one data set.

    Args:
        path: The folder.
        format: "folder", or None to detect it.
        schema: How to read columns, such as `{"image": Image(mode="L")}`.
        storage: `cache_dir` and `cache_size` place and bound the seek cache.
        labels: Whether the subfolders are classes. Needed only if images lie both at the top and
            in subfolders.
    """
    if isinstance(path, (list, tuple)):
        options: dict[str, Any] = {"format": format, "schema": schema, "storage": storage}
        return concat([open(each, labels=labels, **options) for each in path])
    if not isinstance(path, (str, bytes, os.PathLike)):
        raise ArgumentTypeError(f"path must be a path or a list of them, not {path!r}")
    fields = dict(schema or {})
    for name, field in fields.items():
        if not isinstance(field, Field):
            raise ArgumentTypeError(
                f"schema[{name!r}] must be a field such as Image(), not {field!r}"
            )
    settings = dict(storage or {})
    for key in settings:
        _arguments.choice("a key of storage", key, ("cache_dir", "cache_size"))
    folder, size = settings.get("cache_dir"), settings.get("cache_size")
    context = Context(
        cache_dir=None if folder is None else _absolute(folder),
        cache_size=None if size is None else _arguments.byte_size("cache_size", size),
    )
    labels = _arguments.choice("labels", labels, (None, True, False))
    return _open(_absolute(path), format or "", fields, labels, context)


def _absolute(path: PathLike) -> str:
    text = os.fsdecode(path)
    if not text:
        raise ArgumentError("the path is empty")
    if "://" in text and not os.path.exists(text):
        raise ArgumentError(f"{text.partition('://')[0]}:// is not supported; give a local folder")
    return str(Path(os.path.expanduser(text)).absolute())


def _open(
    path: str, format: str, schema: dict[str, Field], labels: bool | None, context: Context
) -> Dataset:
    fields = {name: field._to_native() for name, field in schema.items()}
    native = _native.open(path, format, fields, None if labels is None else bool(labels))
    return Dataset(native, context, _open, path, format, schema, labels, context)


def from_arrays(**columns: Any) -> Dataset:
    """A data set of arrays or lists, each with the rows along its first axis.

    NumPy arrays and memory maps are not copied, so do not change them while it is in use. A uint8
    array named `image` of N x height x width x channels holds images.
    """
    return _from_columns({name: _values.column_values(name, v) for name, v in columns.items()})


def _from_columns(columns: dict[str, Any]) -> Dataset:
    native = _native.Dataset([make_column(name, values) for name, values in columns.items()])
    return Dataset(native, Context(), _from_columns, columns)


def from_python(rows: Any) -> Dataset:
    """A data set of anything with `__len__` and `__getitem__`, such as a PyTorch data set.

    Row 0 is read once, to learn the columns. Dicts come back as dicts and tuples as tuples.
    """
    table = PythonTable(rows)
    return Dataset(
        _native.Dataset(table.columns), Context({table.number: table}), from_python, rows
    )
