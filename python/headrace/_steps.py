"""Cuts a Loader's transforms into native phases and the Python steps between them."""

import inspect
import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from . import _lists, _native, _targets, _torchvision
from ._dataset import Dataset
from ._errors import ArgumentError, ArgumentTypeError
from ._pillow import Pillow
from ._tokenizing import Tokenize
from ._transform import Transform


@dataclass(frozen=True)
class Call:
    """One of the user's callables."""

    function: Callable[..., Any]
    column: str | None  # None if it takes the whole sample or batch.
    name: str
    takes_rng: bool
    place: int  # Keys its random numbers.
    leaves_behind: Sequence[str] = ()  # The targets that would not follow if it moved its image.


@dataclass(frozen=True)
class NativeCall:
    """A native transform of batches."""

    native: _native.Transform
    name: str
    place: int


@dataclass
class Step:
    """What Python does to a sample between two native phases."""

    fetches: bool = False  # Whether it first reads the row from a Python data set.
    calls: list[Call] = field(default_factory=list)


@dataclass
class Steps:
    phases: list[dict[str, list[Transform]]]
    steps: list[Step]  # One fewer than the phases.
    targets: list[_native.TargetColumn]
    batch_natives: list[NativeCall] = field(default_factory=list)
    batch_calls: list[Call | NativeCall] = field(default_factory=list)  # From the first in Python.

    @property
    def calls(self) -> list[Call]:
        return [call for step in self.steps for call in step.calls]

    @property
    def runs_python(self) -> bool:
        return bool(self.steps or self.batch_calls)

    @property
    def sees_whole_samples(self) -> bool:
        return any(call.column is None for call in self.calls)

    @property
    def natives(self) -> list[_native.Transform]:
        lists = [each for phase in self.phases for each in phase.values()]
        return [each._native for listed in lists for each in listed if each._native]

    @property
    def columns(self) -> set[str]:
        """Those that the transforms of samples need."""
        names = {call.column for call in self.calls if call.column}.union(*self.phases)
        joint = any(isinstance(call.function, _targets.JointTransform) for call in self.calls)
        moves = any(each.moves for each in self.natives)
        if (joint or moves or self.batch_natives) and self.targets and self.targets[0].per_object:
            names.add(self.targets[0].name)
        return names

    @property
    def native_names(self) -> list[str]:
        lists = [each for phase in self.phases for each in phase.values()]
        names = [type(transform).__name__ for each in lists for transform in each]
        return names + [each.name for each in self.batch_natives]

    @property
    def untranslated(self) -> list[str]:
        return [
            call.name for call in self.calls if isinstance(call.function, _torchvision.Fallback)
        ]


def plan_steps(
    dataset: Dataset,
    transform: Any,
    batch_transform: Any,
    per_object: Sequence[str] | None,
    caches: bool,
) -> Steps:
    places = itertools.count()
    targets = _native.targets_of(dataset._native, per_object)
    lists, for_batches = _lists.resolve(dataset, transform, batch_transform, targets)
    fetches = any(column.needs_host for column in dataset._native.columns())
    result = Steps([{}], [], targets)
    if fetches:
        result.steps.append(Step(fetches=True))
        result.phases.append({})
    first = len(result.steps)
    unmoved = [each.name for each in _targets.places_among(targets) if each.name not in lists]
    for column, items in lists.items():
        phase = first
        in_python = False
        leads = column == "image" or (len(lists) == 1 and "image" not in dataset.schema)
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
            call = _call("transform", item, column, next(places), unmoved if leads else ())
            result.steps[phase - 1].calls.append(call)

    # Two Python steps with nothing between them are one. The memory cache is something.
    if fetches and len(result.steps) > 1 and not result.phases[1] and not caches:
        del result.phases[1], result.steps[0]
        result.steps[0].fetches = True
    _plan_batches(result, for_batches, places)
    return result


def _plan_batches(steps: Steps, items: list[Any], places: Iterator[int]) -> None:
    for index, item in enumerate(items):
        if not (isinstance(item, Transform) and item._native):
            steps.batch_calls.append(_call("batch_transform", item, None, next(places)))
            continue
        call = NativeCall(item._native, type(item).__name__, index)
        if item._native.of_images:
            raise ArgumentError(f"{call.name} works on samples; put it in transform")
        if steps.batch_calls and any(each.has_views for each in steps.natives):
            raise ArgumentError(f"{call.name} must come before Python code, since there are Views")
        (steps.batch_calls if steps.batch_calls else steps.batch_natives).append(call)


def _call(
    parameter: str, function: Any, column: str | None, place: int, targets: Sequence[str] = ()
) -> Call:
    if isinstance(function, type) and issubclass(function, Transform):
        raise ArgumentTypeError(f"{parameter} has the class {function.__name__}; call it first")
    if isinstance(function, Tokenize) and parameter == "transform":
        raise ArgumentError(
            "Tokenize works on batches, so nothing that works on samples can follow it"
        )
    if not callable(function):
        raise ArgumentTypeError(f"{parameter} takes transforms and callables, not {function!r}")
    if isinstance(function, _targets.JointTransform):
        alone = isinstance(function, _torchvision.Fallback) and not function.takes_targets
        return Call(function, column, function.name, True, place, targets if alone else ())
    inner = function.function if isinstance(function, Pillow) else function
    try:
        takes_rng = "rng" in inspect.signature(getattr(inner, "forward", inner)).parameters
    except (TypeError, ValueError):  # Some built-ins have no signature.
        takes_rng = False
    inner = getattr(inner, "func", inner)
    name = getattr(inner, "__name__", type(inner).__name__)
    return Call(function, column, name, takes_rng, place, targets)
