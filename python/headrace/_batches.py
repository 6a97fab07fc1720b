"""Gives a native batch the form that the user asked for."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from . import _frameworks, _native, _values
from ._errors import ColumnError


class BatchForm:
    def __init__(
        self,
        framework: str,
        device: Any,
        channels_last: bool,
        names: Sequence[str] | None,
        views: bool,
    ) -> None:
        self._convert = _frameworks.converter(framework, device)
        self._to_numpy = _frameworks.converter("numpy")
        self._channels_last = channels_last
        self._names = names
        self._wanted = frozenset(names or ())
        self._views = views

    def _arranged(self, value: Any, image: bool) -> Any:
        if image and self._channels_last:
            if type(value) is list:
                return [np.moveaxis(v, -1, 0) if np.ndim(v) == 3 else v for v in value]
            return value.transpose(0, 3, 1, 2)
        return value

    def for_batch_transform(self, columns: dict[str, Any], images: set[str]) -> dict[str, Any]:
        result = {
            name: _frameworks.convert_column(self._arranged(value, name in images), self._to_numpy)
            for name, value in columns.items()
        }
        return _with_views_listed(result) if self._views else result

    def through_native(
        self, columns: dict[str, Any], images: set[str], apply: Callable[..., dict[str, Any]]
    ) -> dict[str, Any]:
        """Takes a batch from a Python transform through a native one, which sees its arrays."""
        arrays = {}
        for name, value in columns.items():
            listed = type(value) is list
            rows = [_values.to_cell(each) for each in (value if listed else [value])]
            if any(
                type(row) is np.ndarray and row.ndim > 0 and row.dtype.kind in "biuf"
                for row in rows
            ):
                if name in images and self._channels_last:
                    rows = [np.moveaxis(row, -3, -1) for row in rows]
                arrays[name] = rows if listed else rows[0]
        return {**columns, **self.for_batch_transform(apply(arrays, images), images)}

    def for_user(
        self,
        columns: dict[str, Any],
        images: set[str],
        convert: Callable[[str, Any], Any] | None = None,
    ) -> Any:
        """`convert` takes the name and the value of a column, in place of the framework."""
        names, result = self._names, {}
        for name, value in columns.items():
            if names is None or name.partition(_native.VIEW_MARK)[0] in self._wanted:
                value = self._arranged(value, name in images)
                result[name] = (
                    convert(name, value)
                    if convert
                    else _frameworks.convert_column(value, self._convert)
                )
        if self._views:
            result = _with_views_listed(result)
        if names is None:
            return _values.to_row(result)
        try:
            return tuple([result[name] for name in names])
        except KeyError as error:
            raise ColumnError(
                f"as_tuple names {error}, but a batch has {', '.join(columns)}"
            ) from None


def _with_views_listed(columns: dict[str, Any]) -> dict[str, Any]:
    """The views of each column come in their order."""
    result: dict[str, Any] = {}
    for name, value in columns.items():
        column, is_view, _ = name.partition(_native.VIEW_MARK)
        result[column] = [*result.get(column, ()), value] if is_view else value
    return result
