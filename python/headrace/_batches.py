"""Gives a native batch the form that the user asked for."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _frameworks, _values
from ._errors import ColumnError


class BatchForm:
    def __init__(
        self, framework: str, device: Any, channels_last: bool, names: Sequence[str] | None
    ) -> None:
        self._convert = _frameworks.converter(framework, device)
        self._to_numpy = _frameworks.converter("numpy")
        self._channels_last = channels_last
        self._names = names

    def _arranged(self, value: Any, image: bool) -> Any:
        if image and self._channels_last:
            if type(value) is list:
                return [np.moveaxis(v, -1, 0) if np.ndim(v) == 3 else v for v in value]
            return value.transpose(0, 3, 1, 2)
        return value

    def for_batch_transform(self, columns: dict[str, Any], images: set[str]) -> dict[str, Any]:
        return {
            name: _frameworks.convert_column(self._arranged(value, name in images), self._to_numpy)
            for name, value in columns.items()
        }

    def for_user(self, columns: dict[str, Any], images: set[str]) -> Any:
        convert = self._convert
        for name in self._names or ():
            if name not in columns:
                raise ColumnError(f"as_tuple names {name!r}, but a batch has {', '.join(columns)}")
        result = {}
        for name in self._names or columns:
            value = self._arranged(columns[name], name in images)
            result[name] = _frameworks.convert_column(value, convert)
        if self._names is None:
            return _values.to_row(result)
        return tuple([result[name] for name in self._names])
