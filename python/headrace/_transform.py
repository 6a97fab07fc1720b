"""The classes of the native transforms, made from what the library declares of each."""

import copy
import enum
import inspect
import numbers
import textwrap
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from . import _native
from ._errors import ArgumentTypeError
from ._native import Transform as NativeTransform


class Transform:
    """The base of the native transforms. A bad parameter is an error as soon as one is made.

    Each parameter is an attribute, and cannot be changed.
    """

    __signature__: ClassVar[inspect.Signature]
    _arguments: dict[str, Any]
    _native: NativeTransform | None  # None for a Compose that holds Python code.

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        name = type(self).__name__
        try:
            bound = self.__signature__.bind(*args, **kwargs)
        except TypeError as error:
            raise ArgumentTypeError(f"{name}: {error}") from None
        bound.apply_defaults()
        arguments = {
            key: copy.copy(value) if isinstance(value, list | dict | np.ndarray) else value
            for key, value in bound.arguments.items()
        }
        vars(self).update(arguments, _arguments=arguments, _native=self._make(arguments))

    def _make(self, arguments: dict[str, Any]) -> NativeTransform | None:
        name = type(self).__name__
        plain = {}
        for key, value in arguments.items():
            try:
                plain[key] = _plain(value)
            except TypeError as error:
                if name == "Compose" and isinstance(value, list | tuple):
                    return None
                raise ArgumentTypeError(f"{name}: {key} cannot hold {error}") from None
        return _native.make_transform(name, plain)

    def _with(self, **changes: Any) -> "Transform":
        return type(self)(**{**self._arguments, **changes})

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"{type(self).__name__} cannot be changed; make another")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(self._arguments.values())

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and repr(other) == repr(self)

    def __hash__(self) -> int:
        return hash(repr(self))

    def __repr__(self) -> str:
        defaults = self.__signature__.parameters
        given = [
            f"{key}={value!r}"
            for key, value in self._arguments.items()
            if repr(value) != repr(defaults[key].default)
        ]
        return f"{type(self).__name__}({', '.join(given)})"


def _plain(value: Any) -> Any:
    """In the forms that the library takes. Raises TypeError, with the value, if it has none."""
    if isinstance(value, enum.Enum):
        return value.name
    if value is None or isinstance(value, bool | str):
        return value
    if isinstance(value, numbers.Real):
        return int(value) if isinstance(value, numbers.Integral) else float(value)
    if isinstance(value, Transform) and value._native is not None:
        return value._native
    if isinstance(value, Mapping):
        return _plain(list(value.items()))
    if isinstance(value, list | tuple | set | frozenset | range):
        return [_plain(item) for item in value]
    if hasattr(value, "tolist") and not isinstance(value, type):
        return _plain(value.tolist())
    # What is left may be the dtype of some framework.
    name = getattr(value, "__name__", None) or getattr(value, "name", None) or str(value)
    if "float" in str(name) and (isinstance(value, type) or not callable(value)):
        return str(name).removeprefix("torch.")
    raise TypeError(f"{value!r}, which is not native" if callable(value) else repr(value))


def _documentation(info: _native.TransformInfo) -> str:
    lines = [f"    {each.name}: {each.takes}." for each in info.parameters]
    return "\n".join([*textwrap.wrap(info.about, 92), *(["", "Args:", *lines] if lines else [])])


def _class_of(info: _native.TransformInfo) -> type[Transform]:
    parameters = [
        inspect.Parameter(
            each.name,
            inspect.Parameter.POSITIONAL_OR_KEYWORD,
            default=inspect.Parameter.empty if each.required else each.default,
        )
        for each in info.parameters
    ]
    members = {
        "__doc__": _documentation(info),
        "__module__": "headrace.transforms",
        "__signature__": inspect.Signature(parameters),
    }
    return type(info.name, (Transform,), members)


CLASSES = {info.name: _class_of(info) for info in _native.known_transforms()}


def is_scaling(transform: Any) -> bool:
    """Whether it only makes floats of pixels."""
    return isinstance(transform, (CLASSES["ToFloat"], CLASSES["Normalize"]))
