"""Files that are nothing but token numbers."""

from typing import Any

import numpy as np

from .. import _arguments, _native
from .._errors import ArgumentError, DataError
from .arrays import stored_rows


def columns(
    input: _native.Input, options: _native.OpenOptions, dtype: Any = None, length: int | None = None
) -> list[_native.Column]:
    """With `length`, each row has that many tokens, and the last few of a file are left out."""
    if dtype is None:
        raise ArgumentError(
            f'{input.files[0].path} does not say what it holds; for tokens, pass dtype="uint16" or '
            "the like, and length= for the tokens in a row"
        )
    kind = np.dtype(dtype)
    if kind.kind not in "iu" or not kind.isnative:
        raise ArgumentError(f"dtype must be one of integers, not {kind}")
    shape = () if length is None else (_arguments.integer("length", length, 1),)
    parts, files = [], len(input.files)
    for file in input.files:
        count, rest = divmod(file.size, kind.itemsize)
        if rest:
            raise DataError(f"{file.path} is cut off at byte {file.size}, inside a {kind}")
        column = stored_rows(file, "tokens", 0, kind, (count // (length or 1), *shape), files)
        parts.append(_native.Dataset([column]))
    return (parts[0] if len(parts) == 1 else _native.concat(parts)).columns()
