"""Cuts a Loader's `transform` into native phases and the Python steps between them."""

import inspect
import itertools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from . import _values
from ._dataset import Dataset
from ._errors import ArgumentError, ArgumentTypeError, ColumnError
from ._fields import Image, Tensor
from .transforms import Cutout, Normalize, Pillow, ToFloat, Transform


@dataclass(frozen=True)
class Call:
    """One of the user's callables."""

    function: Callable[..., Any]
    column: str | None  # None if it takes the whole sample or batch.
    name: str
    takes_rng: bool
    place: int  # Keys its random numbers.


@dataclass
class Step:
    """What Python does to a sample between two native phases."""

    fetches: bool = False  # Whether it first reads the row from a Python data set.
    calls: list[Call] = field(default_factory=list)


@dataclass
class Steps:
    phases: list[dict[str, list[Transform]]]
    steps: list[Step]  # One fewer than the phases.
    batch_calls: list[Call]

    @property
    def runs_python(self) -> bool:
        return bool(self.steps or self.batch_calls)

    @property
    def sees_whole_samples(self) -> bool:
        calls = [call for step in self.steps for call in step.calls]
        return bool(self.batch_calls) or any(call.column is None for call in calls)

    @property
    def columns(self) -> set[str]:
        """Those that a transform names."""
        called = {call.column for step in self.steps for call in step.calls if call.column}
        return called.union(*self.phases)

    @property
    def native_names(self) -> list[str]:
        lists = [each for phase in self.phases for each in phase.values()]
        return [type(transform).__name__ for each in lists for transform in each]


def plan_steps(dataset: Dataset, transform: Any, batch_transform: Any, caches: bool) -> Steps:
    places = itertools.count()
    lists = _lists_by_column(dataset, transform)
    fetches = any(column.needs_host for column in dataset._native.columns())
    result = Steps([{}], [], [])
    if fetches:
        result.steps.append(Step(fetches=True))
        result.phases.append({})
    first = len(result.steps)
    for column, items in lists.items():
        phase = first
        in_python = False
        for item in items:
            if isinstance(item, Transform) and column is not None:
                result.phases[phase].setdefault(column, []).append(item)
                in_python = False
                continue
            if not in_python:
                phase += 1
                in_python = True
            if phase == len(result.phases):
                result.phases.append({})
                result.steps.append(Step())
            result.steps[phase - 1].calls.append(_call("transform", item, column, next(places)))

    # Two Python steps with nothing between them are one. The memory cache is something.
    if fetches and len(result.steps) > 1 and not result.phases[1] and not caches:
        del result.phases[1], result.steps[0]
        result.steps[0].fetches = True

    if batch_transform is not None:
        listed = (
            batch_transform if isinstance(batch_transform, (list, tuple)) else [batch_transform]
        )
        result.batch_calls = [_call("batch_transform", each, None, next(places)) for each in listed]
    return result


def check_targets_stay_put(dataset: Dataset, columns: list[str], steps: Steps) -> None:
    """Boxes, masks and keypoints do not follow their image, so it must not move without them."""
    targets = [c.name for c in dataset._native.columns() if c.field.follows_image]
    targets = [name for name in targets if name in columns]
    still = {each.__name__ for each in (Cutout, Normalize, ToFloat)}
    moving = [name for name in steps.native_names if name not in still]
    if targets and moving:
        raise ArgumentError(
            f"{moving[0]} would move the image but not {targets[0]!r}; leave that column out with "
            "select, or transform the whole sample in a Python callable"
        )


def _lists_by_column(dataset: Dataset, transform: Any) -> dict[str | None, list[Any]]:
    def listed(items: Any) -> list[Any]:
        return list(items) if isinstance(items, (list, tuple)) else [items]

    if isinstance(transform, Mapping):
        for name in transform:
            if name not in dataset.schema:
                known = ", ".join(dataset.schema)
                raise ColumnError(f"no column {name!r} to transform; the columns are {known}")
        return {name: listed(items) for name, items in transform.items()}
    if isinstance(transform, (list, tuple, Transform, Pillow)):
        return {_image_column(dataset): listed(transform)} if listed(transform) else {}
    return {} if transform is None else {None: [transform]}


def _image_column(dataset: Dataset) -> str:
    schema = dataset.schema
    names = [name for name, field in schema.items() if isinstance(field, Image)]
    if not names:
        names = [n for n, f in schema.items() if isinstance(f, Tensor) and len(f.shape) in (2, 3)]
        names = ["image"] if "image" in schema else names
    if not names and list(schema) == [_values.BARE]:
        return _values.BARE
    if len(names) != 1:
        found = f"{len(names)} ({', '.join(names)})" if names else "none"
        raise ArgumentError(
            f"a list of transforms is for the one image column, but there are {found}; "
            "pass a dict of lists by column"
        )
    return names[0]


def _call(parameter: str, function: Any, column: str | None, place: int) -> Call:
    if isinstance(function, type) and issubclass(function, Transform):
        raise ArgumentTypeError(f"{parameter} has the class {function.__name__}; call it first")
    if isinstance(function, Transform):
        raise ArgumentTypeError(f"{function!r} works on samples; put it in transform")
    if not callable(function):
        raise ArgumentTypeError(f"{parameter} takes transforms and callables, not {function!r}")
    inner = function.function if isinstance(function, Pillow) else function
    try:
        takes_rng = "rng" in inspect.signature(getattr(inner, "forward", inner)).parameters
    except (TypeError, ValueError):  # Some built-ins have no signature.
        takes_rng = False
    inner = getattr(inner, "func", inner)
    return Call(
        function, column, getattr(inner, "__name__", type(inner).__name__), takes_rng, place
    )
