"""The Dataset and its views."""

from __future__ import annotations

import copy
import numbers
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from . import _arguments, _fields, _native, _pillow, _python_table, _values
from ._columns import make_column
from ._errors import ArgumentError, ArgumentTypeError, RowError
from ._storage import Place


@dataclass(frozen=True)
class Context:
    """What a data set's views inherit."""

    tables: Mapping[int, _python_table.PythonTable] = field(default_factory=dict)
    place: Place | None = None  # Whose cache a loader uses.
    version: int | None = None
    format: str | None = None


class Dataset:
    """An immutable table with random access. Views copy no sample and read no payload.

    Get one from `open`, `from_arrays` or `from_python`.
    """

    def __init__(
        self, native: _native.Dataset, context: Context, remake: Callable[..., Dataset], *args: Any
    ) -> None:
        self._native = native
        self._context = context
        self._recipe = (remake, args)  # What a pickle holds.

    def _view(self, native: _native.Dataset, remake: Callable[..., Dataset], *args: Any) -> Dataset:
        return Dataset(native, self._context, remake, self, *args)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (*self._recipe, self._native.fingerprint())

    def __len__(self) -> int:
        return len(self._native)

    def __repr__(self) -> str:
        columns = ", ".join(f"{name}={field!r}" for name, field in self.schema.items())
        return f"<headrace.Dataset of {len(self):,} rows: {columns}>"

    def _repr_html_(self) -> str:
        from ._view.samples import table

        return str(table(self))

    @property
    def schema(self) -> dict[str, _fields.Field]:
        """The field of each column."""
        return {column.name: _fields.from_native(column.field) for column in self._native.columns()}

    @property
    def classes(self) -> list[str] | None:
        """The names of the `label` column's classes, or None if it has none."""
        label = self.schema.get("label")
        return list(label.names) if isinstance(label, _fields.ClassLabel) else None

    @property
    def version(self) -> int | None:
        """That of the native data set from which the rows come, if they come from one."""
        return self._context.version

    @overload
    def __getitem__(self, key: int | np.integer[Any] | str) -> Any: ...
    @overload
    def __getitem__(self, key: slice | list[int] | np.ndarray[Any, Any]) -> Dataset: ...
    def __getitem__(self, key: Any) -> Any:
        """A decoded row, a whole column by its name, or a view by a slice, rows or a mask."""
        if isinstance(key, str):
            if self._native.column(key).field.kind == _native.FieldKind.IMAGE:
                raise ArgumentError(
                    f"column {key!r} holds images; read them row by row, or with a Loader"
                )
            return self._column(key)
        if isinstance(key, slice):
            rows = range(len(self))[key]
            step = rows.step if len(rows) > 1 else 1
            view = self._native.slice(max(rows.start, 0), len(rows), step)
            return self._view(view, operator.getitem, key)
        if isinstance(key, (int, np.integer)) or np.ndim(key) == 0:
            return self._row(self._native.sample(self._checked(key)))
        return self.filter(key) if np.asarray(key).dtype == bool else self.take(key)

    def __iter__(self) -> Iterator[Any]:
        return (self[row] for row in range(len(self)))

    def raw(self, row: int) -> Any:
        """A row with its images as the stored bytes."""
        return self._row(self._native.raw(self._checked(row)))

    def crop(self, row: int, column: str, top: int, left: int, height: int, width: int) -> Any:
        """A part of the first two axes of an array or image. Only the tiles under it are read."""
        if self._native.column(column).needs_host:
            raise ArgumentError(f"cannot crop {column!r}: a Python object holds it")
        box = {"top": top, "left": left, "height": height, "width": width}
        sides = [_arguments.integer(name, side) for name, side in box.items()]
        return self._native.crop(self._checked(row), column, *sides)

    def image_sizes(self, column: str = "image") -> Any:
        """The (height, width) of each image. A native data set reads no image for this."""
        return self._native.image_sizes(column)

    def lengths(self, column: str) -> Any:
        """The length of each sequence, or the bytes of each text. It reads the column once."""
        return self._at_hand(column).lengths(column)

    def sql(self, query: str) -> Dataset:
        """The result of a DuckDB query on the table `ds`. Images pass through it unread."""
        from . import _sql

        return _sql.run(self, query)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """For pyarrow, Polars and DuckDB. Images come as the bytes of their files."""
        from . import _arrow

        return _arrow.reader(self).__arrow_c_stream__(requested_schema)

    def _checked(self, row: Any) -> int:
        number = _arguments.integer("a row", row, -(2**127), 2**127)
        if abs(number) >= 2**63:
            raise RowError(f"row {number} is out of range for a data set of {len(self)} rows")
        return number

    def _row(self, columns: dict[str, Any]) -> Any:
        if self._context.tables:
            _python_table.resolve(columns, self._context.tables)
            for name, value in columns.items():
                if _pillow.is_image(value):
                    columns[name] = np.array(_pillow.to_array(value))
        return _values.to_row(columns)

    def _column(self, name: str) -> Any:
        values = self._native.values(name)
        if not self._native.column(name).needs_host:
            return values
        cells = [{name: value} for value in values]
        for cell in cells:
            _python_table.resolve(cell, self._context.tables)
        return _values.stack_if_alike([_values.to_cell(cell[name]) for cell in cells])

    def _at_hand(self, name: str | None) -> _native.Dataset:
        """The same rows, with a column read out of Python so that the library can look at it."""
        if name is None or not self._native.column(name).needs_host:
            return self._native
        return self._native.with_column(make_column(name, self._column(name)))

    def take(self, indices: ArrayLike) -> Dataset:
        """The rows at `indices`, in that order. Negative ones count from the end."""
        rows = _arguments.rows(indices, "take")
        return self._view(self._native.take(rows), Dataset.take, rows)

    def filter(self, mask: ArrayLike | None = None, /, **columns: Any) -> Dataset:
        """The rows where `mask` is true and each column has the value, or one of the values, given.

        Classes are given by name or by number: `ds.filter(label=["cat", "dog"])`.
        """
        if mask is None and not columns:
            raise ArgumentError("filter needs a mask, or a column with the values to keep")
        view = self
        if mask is not None:
            flags = np.asarray(mask)
            if flags.dtype != bool or flags.shape != (len(self),):
                raise ArgumentError(
                    f"a mask is {len(self)} booleans, not {flags.dtype} of shape {flags.shape}"
                )
            view = view.take(np.flatnonzero(flags))
        for name, wanted in columns.items():
            if hasattr(wanted, "tolist"):
                wanted = wanted.tolist()
            several = isinstance(wanted, Iterable) and not isinstance(wanted, (str, bytes))
            view = view._filter_column(name, list(wanted) if several else [wanted])
        return view

    def _filter_column(self, name: str, wanted: list[Any]) -> Dataset:
        native = self._at_hand(name)
        field = native.column(name).field
        texts = [value for value in wanted if isinstance(value, str)]
        others = [value for value in wanted if not isinstance(value, str)]
        if not all(isinstance(value, (numbers.Real, np.bool_)) for value in others):
            raise ArgumentTypeError(f"cannot filter {name!r} by {wanted!r}: give numbers or text")
        if "float" in field.dtype and not texts and not field.shape:
            values = np.asarray(native.values(name), field.dtype)  # A missing one becomes NaN.
            return self.filter(np.isin(values, np.array(others, field.dtype)))
        low = 0 if field.dtype == "uint64" else -(2**63)
        integers = (int(value) for value in others if value % 1 == 0)
        # The library compares the bits of a uint64 as an int64.
        whole = [(n + 2**63) % 2**64 - 2**63 for n in integers if low <= n < low + 2**64]
        if not texts:
            view = native.filter_numbers(name, whole)
        elif others and field.kind != _native.FieldKind.CLASS_LABEL:
            raise ArgumentTypeError(f"cannot filter {name!r} by both numbers and text")
        else:
            names = field.names
            view = native.filter_texts(
                name, texts + [names[n] for n in whole if 0 <= n < len(names)]
            )
        return self._view(view, Dataset._filter_column, name, wanted)

    def select(self, *columns: str) -> Dataset:
        """Only these columns, in this order."""
        for name in columns:
            if not isinstance(name, str):
                raise ArgumentTypeError(f"select takes names of columns, not {name!r}")
        return self._view(self._native.select(columns), Dataset.select, *columns)

    def rename(self, /, **new_names: str) -> Dataset:
        """Renames columns: `ds.rename(old="new")`."""
        return self._view(self._native.rename(new_names), _rename, new_names)

    def with_column(self, name: str, values: Any) -> Dataset:
        """Adds a column from a copy of an array or a list, or replaces the one of that name."""
        values = _values.column_values(name, values)
        values = values.copy() if isinstance(values, np.ndarray) else copy.deepcopy(values)
        view = self._native.with_column(make_column(name, values))
        return self._view(view, Dataset.with_column, name, values)

    def declare(self, /, **fields: _fields.Field) -> Dataset:
        """Says that columns of arrays are Boxes, a Mask or Keypoints, so they follow the image."""
        native = self._native
        for name, wanted in _fields.checked_schema(fields).items():
            column = native.column(name)
            held = _fields.from_native(column.field)
            kinds = _fields.Boxes | _fields.Mask | _fields.Keypoints
            if not isinstance(wanted, kinds) or not isinstance(held, kinds | _fields.Tensor):
                raise ArgumentError(f"column {name!r} holds {held!r}, and cannot be {wanted!r}")
            dtype = column.field.dtype
            field = (
                _fields.Mask(dtype) if isinstance(wanted, _fields.Mask) else wanted
            )._to_native()
            if field.dtype != dtype and not column.needs_host:
                cells = [None if v is None else np.asarray(v, field.dtype) for v in self[name]]
                column = _native.Column.of_list(name, field, cells)
            native = native.with_column(column.as_field(field))
        return self._view(native, _declare, fields)

    def pack(
        self, column: str, length: int, separator: int | None = None, pad: int | None = None
    ) -> Dataset:
        """One column: the tokens of all rows end to end, cut into rows of `length`.

        `separator` follows each stored row. `pad` fills the last row, which is otherwise left out
        if it is short. Making the view reads the column once, to count its tokens.
        """
        length = _arguments.integer("length", length, 1)
        ids = [
            None if value is None else _arguments.integer(name, value, -(2**63), 2**63 - 1)
            for name, value in (("separator", separator), ("pad", pad))
        ]
        native = self._at_hand(column).pack(column, length, *ids)
        return self._view(native, Dataset.pack, column, length, separator, pad)

    def split(
        self, /, *, seed: int = 0, stratify: str | None = None, **fractions: float
    ) -> dict[str, Dataset]:
        """Disjoint random views that cover the data set: `ds.split(train=0.9, val=0.1)`.

        With `stratify`, each class of that column is split in the same proportions.
        """
        shares = [float(share) for share in fractions.values()]
        parts = self._at_hand(stratify).split(shares, _arguments.seed(seed), stratify)
        return {
            name: self._view(part, _split_part, name, seed, stratify, fractions)
            for name, part in zip(fractions, parts, strict=True)
        }

    def encode_labels(self, name: str, classes: Sequence[str] | None = None) -> Dataset:
        """Turns a text column into a ClassLabel, or renumbers one to match `classes`."""
        if isinstance(classes, str):
            raise ArgumentTypeError(f"classes must be a list of names, not {classes!r}")
        names = None if classes is None else [str(each) for each in classes]
        view = self._at_hand(name).encode_labels(name, names)
        return self._view(view, Dataset.encode_labels, name, names)


def concat(datasets: Iterable[Dataset]) -> Dataset:
    """The rows of one data set after another. Class lists that differ are merged by name."""
    parts = None if isinstance(datasets, Dataset) else list(datasets)
    if parts is None or not all(isinstance(part, Dataset) for part in parts):
        raise ArgumentTypeError("concat takes a list of data sets")
    native = _native.concat([part._native for part in parts])
    tables = {number: table for part in parts for number, table in part._context.tables.items()}
    return Dataset(native, replace(parts[0]._context, tables=tables, version=None), concat, parts)


def _rename(dataset: Dataset, new_names: dict[str, str]) -> Dataset:
    return dataset.rename(**new_names)


def _declare(dataset: Dataset, fields: dict[str, _fields.Field]) -> Dataset:
    return dataset.declare(**fields)


def _split_part(
    dataset: Dataset, name: str, seed: int, stratify: str | None, fractions: dict[str, float]
) -> Dataset:
    return dataset.split(seed=seed, stratify=stratify, **fractions)[name]


def _unpickle(remake: Callable[..., Dataset], args: tuple[Any, ...], fingerprint: int) -> Dataset:
    dataset = remake(*args)
    if dataset._native.fingerprint() != fingerprint:
        raise ArgumentError("the data set's files have changed since it was pickled")
    return dataset
