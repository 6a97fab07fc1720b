"""The ways to get a Dataset."""

from collections.abc import Mapping, Sequence
from typing import Any

from . import _arguments, _native, _values
from ._arguments import PathLike
from ._columns import make_column
from ._dataset import Context, Dataset, concat
from ._fields import Field, checked_schema
from ._python_table import PythonTable
from ._storage import Place, Storage


def open(
    path: PathLike | Sequence[PathLike],
    *,
    format: str | None = None,
    schema: Mapping[str, Field] | None = None,
    version: int | None = None,
    storage: Storage = None,
    labels: bool | None = None,
) -> Dataset:
    """Opens a folder of class folders or of images, a native data set, or a list of them as one.

    Args:
        path: A path, or a URL of s3://, http:// or https://.
        format: "folder", "headrace", or None to detect it.
        schema: How to read columns, such as `{"image": Image(mode="L")}`.
        version: Of a native data set; the newest by default.
        storage: `endpoint_url`, `region`, `profile`, `anonymous`, `addressing_style`, `ca_bundle`
            and `retry_seconds` for remote data; `cache_dir` and `cache_size` for the disk cache.
        labels: Whether the subfolders are classes. Needed only if images lie both at the top and
            in subfolders.
    """
    if isinstance(path, (list, tuple)):
        options: dict[str, Any] = {"format": format, "schema": schema, "storage": storage}
        return concat([open(each, labels=labels, version=version, **options) for each in path])
    fields = checked_schema(schema or {})
    labels = _arguments.choice("labels", labels, (None, True, False))
    place = Place(path, storage)
    if version is not None:
        version = _arguments.integer("version", version, 1, 2**62)
    elif format != "folder":  # Pinned, so that a pickle opens the same rows.
        version = _native.newest_version(place.native)
        format = format or ("headrace" if version else None)
    return _open(place, format or "", fields, labels, version)


def _open(
    place: Place, format: str, schema: dict[str, Field], labels: bool | None, version: int | None
) -> Dataset:
    fields = {name: field._to_native() for name, field in schema.items()}
    labelled = None if labels is None else bool(labels)
    native = _native.open(place.native, format, fields, labelled, version)
    context = Context(place=place, version=version)
    return Dataset(native, context, _open, place, format, schema, labels, version)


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
