"""A loader's plan in words."""

from collections.abc import Iterable

from . import _native
from ._steps import NativeCall, Steps


def explain(native: _native.Loader, steps: Steps, deferred: Iterable[str]) -> str:
    lines = []
    for number in range(len(steps.phases)):
        lines += native.explain(number)
        for step in steps.steps[number : number + 1]:
            lines += ["sample: fetched in Python"] if step.fetches else []
            lines += [f"{call.column or 'sample'}: {call.name}, in Python" for call in step.calls]
    for each in [*steps.batch_natives, *steps.batch_calls]:
        lines.append(f"batch: {each.name}{'' if isinstance(each, NativeCall) else ', in Python'}")
    lines += [f"{column}: sent as it is, and made floats on the device" for column in deferred]
    if any(steps.phases):
        lines.append("The passes are those of one example, with every optional step taken.")
    return "\n".join(lines) or "No transforms: samples are decoded straight into the batch."
