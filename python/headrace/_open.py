"""The ways to get a Dataset."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from . import _arguments, _native, _values
from ._arguments import PathLike
from ._columns import make_column
from ._dataset import Context, Dataset, concat
from ._fields import Field, checked_schema
from ._python_table import PythonTable


def open(
    path: PathLike | Sequence[PathLike],
    *,
    format: str | None = None,
    schema: Mapping[str, Field] | None = None,
    version: int | None = None,
    storage: Mapping[str, Any] | None = None,
    labels: bool | None = None,
) -> Dataset:
    """Opens a folder of class folders or of images, a native data set, or a list of them as one.

    Args:
        path: The folder.
        format: "folder", "headrace", or None to detect it.
        schema: How to read columns, such as `{"image": Image(mode="L")}`.
        version: Of a native data set; the newest by default.
        storage: `cache_dir` and `cache_size` place and bound the seek cache.
        labels: Whether the subfolders are classes. Needed only if images lie both at the top and
            in subfolders.
    """
    if isinstance(path, (list, tuple)):
        options: dict[str, Any] = {"format": format, "schema": schema, "storage": storage}
        return concat([open(each, labels=labels, version=version, **options) for each in path])
    fields = checked_schema(schema or {})
    settings = dict(storage or {})
    for key in settings:
        _arguments.choice("a key of storage", key, ("cache_dir", "cache_size"))
    folder, size = settings.get("cache_dir"), settings.get("cache_size")
    context = Context(
        cache_dir=None if folder is None else _arguments.path(folder),
        cache_size=None if size is None else _arguments.byte_size("cache_size", size),
    )
    labels = _arguments.choice("labels", labels, (None, True, False))
    folder = _arguments.path(path)
    if version is not None:
        version = _arguments.integer("version", version, 1, 2**62)
    elif format != "folder":  # Pinned, so that a pickle opens the same rows.
        version = _native.newest_version(folder)
    return _open(folder, format or "", fields, labels, version, context)


def _open(
    path: str,
    format: str,
    schema: dict[str, Field],
    labels: bool | None,
    version: int | None,
    context: Context,
) -> Dataset:
    fields = {name: field._to_native() for name, field in schema.items()}
    native = _native.open(path, format, fields, None if labels is None else bool(labels), version)
    context = replace(context, version=version)
    return Dataset(native, context, _open, path, format, schema, labels, version, context)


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
