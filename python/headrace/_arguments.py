"""Turns what users pass into what the native library takes, with errors that name the parameter."""

import importlib
import operator
import os
import re
from collections.abc import Collection, Set
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import ArgumentError, ArgumentTypeError, MissingPackageError, RowError

PathLike = str | bytes | os.PathLike[str]
_URL = re.compile(r"[\w.-]+://")
_SIZE = re.compile(r"(\d+(?:\.\d+)?) ?(?:([KMGT])(i?))?B?", re.IGNORECASE)


def integer(name: str, value: Any, low: int = 0, high: int = 2**31 - 1) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise ArgumentTypeError(f"{name} must be an integer, not {value!r}") from None
    if number < low:
        raise ArgumentError(f"{name} must be at least {low}, not {number}")
    if number > high:
        raise ArgumentError(f"{name} must be at most {high}, not {number}")
    return number


def seed(value: Any) -> int:
    return integer("seed", value, -(2**63), 2**64 - 1) % 2**64


def choice(name: str, value: Any, choices: Collection[Any]) -> Any:
    if value not in list(choices):
        raise ArgumentError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return value


def threads(value: Any) -> int:
    """0 lets the library choose."""
    return 0 if value is None else integer("threads", value, 1, 4096)


def skips(on_error: Any) -> bool:
    return bool(choice("on_error", on_error, ("raise", "skip")) == "skip")


def byte_size(name: str, value: int | float | str, low: int = 0) -> int:
    """A number of bytes, or text such as "512MB" or "2GiB"."""
    if isinstance(value, str):
        match = _SIZE.fullmatch(value.strip())
        if match is None:
            raise ArgumentError(f'{name} must be a size such as "2GB", not {value!r}')
        number, prefix, binary = match.groups()
        power = "KMGT".index(prefix.upper()) + 1 if prefix else 0
        value = round(float(number) * (1024 if binary else 1000) ** power)
    elif isinstance(value, float) and value.is_integer():
        value = int(value)
    return integer(name, value, low, 2**62)


def path(value: Any, urls: bool = False, relative: bool = False) -> str:
    """An absolute one, or with `urls` also a URL as it is. With `relative`, one may stay so."""
    if not isinstance(value, (str, bytes, os.PathLike)):
        raise ArgumentTypeError(f"path must be a path, not {value!r}")
    text = os.fsdecode(value)
    if not text:
        raise ArgumentError("the path is empty")
    if _URL.match(text) and not os.path.exists(text):
        if urls:
            return text
        raise ArgumentError(f"give a local path here, not {text.partition('://')[0]}://")
    local = Path(os.path.expanduser(text))
    return str(local if relative else local.absolute())


def rows(indices: Any, purpose: str) -> NDArray[np.int64]:
    array = np.asarray(list(indices) if isinstance(indices, Set) else indices)
    if array.ndim != 1 or (array.size > 0 and array.dtype.kind not in "iu"):
        raise ArgumentTypeError(
            f"{purpose} needs a list of integers, not {array.dtype} of shape {array.shape}; "
            "np.flatnonzero makes one of a mask"
        )
    if array.size > 0 and array.max() >= 2**63:
        raise RowError(f"row {array.max()} is out of range")
    return array.astype(np.int64)


def names(name: str, value: Any) -> list[str]:
    if not isinstance(value, (tuple, list)) or not all(isinstance(each, str) for each in value):
        raise ArgumentTypeError(f'{name} must be names such as ("image", "label"), not {value!r}')
    return list(value)


def numbers(name: str, values: Any, rows: int) -> NDArray[np.float64]:
    """One for each row."""
    array = np.asarray(values)
    if array.shape != (rows,) or array.dtype.kind not in "biuf":
        raise ArgumentError(
            f"{name} must be {rows} numbers, not {array.dtype} of shape {array.shape}"
        )
    return np.ascontiguousarray(array, np.float64)


def require(module: str, purpose: str, package: str | None = None) -> ModuleType:
    """Imports an optional package."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        top = module.partition(".")[0]
        if error.name not in (top, module):
            raise
        raise MissingPackageError(f"{purpose} needs `pip install {package or top}`") from None
