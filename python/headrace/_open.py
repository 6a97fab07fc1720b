"""The ways to get a Dataset."""

from collections.abc import Mapping, Sequence
from typing import Any

from . import _arguments, _formats, _native, _values
from ._arguments import PathLike
from ._columns import make_column
from ._dataset import Context, Dataset, concat
from ._errors import ArgumentError, ArgumentTypeError
from ._fields import Field, checked_schema
from ._python_table import PythonTable
from ._storage import Place, Storage
from ._terminal import ProgressBar


def open(
    path: PathLike | Sequence[PathLike],
    *,
    format: str | None = None,
    schema: Mapping[str, Field] | None = None,
    version: int | None = None,
    storage: Storage = None,
    **format_options: Any,
) -> Dataset:
    """Opens data where it lies, in the format that it has.

    Args:
        path: A file, folder, glob or brace range, or a list of them. Each may be a URL of s3://,
            http:// or https://.
        format: None to detect it. docs/formats.md has the names.
        schema: How to read columns, such as `{"file": Image()}` for bytes or paths.
        version: Of a native data set; the newest by default.
        storage: `endpoint_url`, `region`, `profile`, `anonymous`, `addressing_style`, `ca_bundle`
            and `retry_seconds` for remote data; `cache_dir` and `cache_size` for the disk cache.
        format_options: `index`, a folder for the indexes of files; `images`, the folder of those
            that a list names; and the format's own.
    """
    paths = path if isinstance(path, list | tuple) else [path]
    places = [Place(each, storage) for each in paths]
    options = {name: value for name, value in format_options.items() if value is not None}
    if version is not None:
        options["version"] = _arguments.integer("version", version, 1, 2**62)
    if format is not None and not isinstance(format, str):
        raise ArgumentTypeError(f"format must be a name, not {format!r}")
    return _open(places, format or "", checked_schema(schema or {}), options)


def _open(
    places: list[Place], format: str, schema: dict[str, Field], options: dict[str, Any]
) -> Dataset:
    try:
        input = _native.find_input([place.native for place in places], format)
    except ArgumentError:
        if len(places) < 2:
            raise
        return concat([_open([place], format, schema, options) for place in places])
    # Each is pinned to a version, so that a pickle has the same rows.
    if input.format == "headrace":
        if len(input.files) != len(places) or any(f.path != f.root for f in input.files):
            places = [Place(file.path, places[0].settings) for file in input.files]
        if len(places) > 1:
            return concat([_open([place], "headrace", schema, options) for place in places])
        if "version" not in options and (newest := input.files[0].newest_version()):
            options = {**options, "version": newest}

    settings, own = _native.OpenOptions(), dict(options)
    settings.schema = {name: field._to_native() for name, field in schema.items()}
    for name in own.keys() & {"index", "images"}:
        value = own.pop(name)
        setattr(settings, name, _arguments.path(value, urls=True, relative=name == "images"))
    if input.format in _formats.MODULES:
        native = _formats.open_input(input, settings, own)
    else:
        for name, value in own.items():
            _set_option(input, settings, name, value)
        with ProgressBar("index") as bar:
            native = _native.open(input, settings, bar.show)
    context = Context(place=places[0], version=options.get("version"), format=input.format)
    return Dataset(native, context, _open, places, input.format, schema, options)


def _set_option(input: _native.Input, settings: _native.OpenOptions, name: str, value: Any) -> None:
    if name == "header" and isinstance(value, list | tuple):
        name, value = "names", [str(each) for each in value]
    elif name in ("labels", "header", "datum"):
        value = bool(_arguments.choice(name, value, (True, False)))
    elif name in ("version", "skip_rows"):
        value = _arguments.integer(name, value, 0, 2**62)
    elif name in ("delimiter", "decimal"):
        if not (isinstance(value, str) and len(value) == 1 and value.isascii()):
            raise ArgumentError(f"{name} must be one ASCII character, not {value!r}")
    elif name == "encoding":
        value = str(value)
    else:
        raise _formats.no_such_option(input, name)
    setattr(settings, name, value)


def from_arrow(table: Any) -> Dataset:
    """A data set of anything with `__arrow_c_stream__`, such as a pyarrow or Polars table.

    Numbers, text and bytes are not copied. Its columns are typed as those of a Parquet file.
    """
    from ._formats.arrow_columns import leaves_of, pa

    if not hasattr(table, "__arrow_c_stream__"):
        raise ArgumentTypeError(
            f"from_arrow needs __arrow_c_stream__, which {type(table).__name__} lacks"
        )
    table = pa.table(table)
    leaves = leaves_of(table.schema)
    batches = [batch for batch in table.to_batches() if len(batch)] or [table.combine_chunks()]
    parts = [_native.Dataset([leaf.column(each, len(each)) for leaf in leaves]) for each in batches]
    native = parts[0] if len(parts) == 1 else _native.concat(parts)
    return Dataset(native, Context(), from_arrow, table)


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
