"""Runs a query with DuckDB.

Images, and other large values that the query does not name, enter it as references to their rows.
Where those come out again, the result is a view of the data set.
"""

import json
from typing import Any

import numpy as np

from . import _arguments, _arrow, _fields, _native
from ._cells import Cells
from ._columns import typed_column
from ._dataset import Context, Dataset
from ._errors import ArgumentError, Error
from ._open import _from_columns
from ._values import column_values

duckdb: Any = _arguments.require("duckdb", "sql")
pa = _arrow.pa

_REFERENCE = "headrace_row_of_"


def run(dataset: Dataset, query: str) -> Dataset:
    try:
        with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
            parsed = connection.execute("SELECT json_serialize_sql(?::VARCHAR)", [query])
            tree = parsed.fetchall()[0][0].lower()
            connection.register("ds", _table(dataset, tree))
            relation = connection.sql(query)
            if relation is None:
                raise ArgumentError("sql takes a query that has a result, such as SELECT")
            result = pa.table(relation)
    except duckdb.Error as error:
        raise ArgumentError(f"the query failed: {error}") from None
    columns = zip(result.column_names, result.columns, strict=True)
    schema = dataset.schema
    return _side_by_side(
        [_column(dataset, n, schema.get(n), values, tree) for n, values in columns]
    )


def _table(dataset: Dataset, tree: str) -> Any:
    rows = pa.array(np.arange(len(dataset)))
    columns = {}
    for name, field in dataset.schema.items():
        small = isinstance(field, (_fields.ClassLabel, _fields.Text)) or (
            isinstance(field, _fields.Tensor) and not field.shape
        )
        if small or (_quoted(name) in tree and not isinstance(field, _fields.Image)):
            columns[name] = _arrow.reader(dataset.select(name)).read_all().column(0)
        else:
            columns[name] = pa.StructArray.from_arrays([rows], [_REFERENCE + name])
    return pa.table(columns)


def _quoted(name: str) -> str:
    return json.dumps(name, ensure_ascii=False).lower()


def _column(
    dataset: Dataset, name: str, stored: _fields.Field | None, values: Any, tree: str
) -> Dataset:
    if pa.types.is_struct(values.type) and values.type[0].name.startswith(_REFERENCE):
        source = values.type[0].name.removeprefix(_REFERENCE)
        (rows,) = values.flatten()
        if rows.null_count:
            raise ArgumentError(f"the query leaves rows without a {name!r}")
        return dataset.select(source).rename(**{source: name}).take(rows.to_numpy())

    if pa.types.is_decimal(values.type):  # As sums of integers and literals such as 0.5 are.
        values = values.cast(pa.int64() if values.type.scale == 0 else pa.float64())
    plain = pa.types.is_integer(values.type) or pa.types.is_floating(values.type)
    listed = values.to_numpy() if plain and not values.null_count else values.to_pylist()
    computed = any(f'"{key}":{_quoted(name)}' in tree for key in ("alias", "key"))
    field = None if computed else stored
    if isinstance(field, (_fields.Json, _fields.Object)):
        return _typed(name, _fields.Json(), listed)
    if field is not None:
        try:
            return _typed(name, field, Cells(name, field._to_native()).many(listed))
        except Error:  # A column of another table may have the same name.
            pass
    return _from_columns({name: column_values(name, listed)})


def _typed(name: str, field: _fields.Field, cells: Any) -> Dataset:
    native = _native.Dataset([typed_column(name, field._to_native(), cells)])
    return Dataset(native, Context(), _typed, name, field, cells)


def _side_by_side(parts: list[Dataset]) -> Dataset:
    native = _native.Dataset([column for part in parts for column in part._native.columns()])
    context = next((part._context for part in parts if part._context != Context()), Context())
    return Dataset(native, context, _side_by_side, parts)
