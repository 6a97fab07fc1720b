"""Translates torchvision's transforms, v1 and v2, into native ones where those exist."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from . import _native, _pillow, _targets
from ._errors import Error
from ._targets import Kind
from ._transform import CLASSES, Transform

_TO_TENSOR = ("PILToTensor", "ToImage")
_NO_WORK = ("Identity", "ToPureTensor", "ClampBoundingBoxes", *_TO_TENSOR)
_AFTER_NORMALIZE = ("Normalize", "RandomErasing", "RandomHorizontalFlip", "RandomVerticalFlip")
# Where v2 keeps a parameter under another name.
_ATTRIBUTES = {"sampler_options": "options"}


def is_transform(value: Any) -> bool:
    return any(each.__module__.startswith("torchvision.transforms") for each in type(value).__mro__)


def _name_of(value: Any) -> str | None:
    """None for anything but torchvision's own classes, since a subclass may do other work."""
    kind = type(value)
    return kind.__name__ if kind.__module__.startswith("torchvision.transforms") else None


@dataclass(frozen=True)
class _Form:
    """What torchvision would hold at some point of a list."""

    tensor: bool = False  # Or else a Pillow image.
    dtype: str = "uint8"
    normalized: bool = False
    in_python: bool = False  # Whether Python code may have left what native transforms cannot take.


class _NoTwinError(Exception):
    pass


def _fill_of(fill: Any) -> dict[str, Any]:
    if not isinstance(fill, dict):
        return {"fill": fill or 0, "mask_fill": fill if np.isscalar(fill) else 0}
    by_name = {getattr(key, "__name__", key): value for key, value in fill.items()}
    others = by_name.get("others")
    image = by_name.get("Image", by_name.get("Tensor", others))
    return {"fill": image or 0, "mask_fill": _fill_of(by_name.get("Mask", others))["mask_fill"]}


def _arguments_of(theirs: Any, ours: type[Transform], form: _Form) -> dict[str, Any]:
    names = ours.__signature__.parameters
    given = {
        name: getattr(theirs, _ATTRIBUTES.get(name, name))
        for name in names
        if hasattr(theirs, _ATTRIBUTES.get(name, name))
    }
    if "fill" in given:
        given.update(_fill_of(given["fill"]))
        if "mask_fill" not in names:
            del given["mask_fill"]
    if ours.__name__ == "RandomCrop" and ".v2." in type(theirs).__module__ and given["padding"]:
        left, right, top, bottom = given["padding"]
        given["padding"] = (left, top, right, bottom)
    if "antialias" in given and not form.tensor:  # Pillow always does.
        given["antialias"] = True
    if given.get("antialias", True) is None:
        raise _NoTwinError
    if given.get("value", 0) is None:
        given["value"] = "random"
    if "dtype" in names:
        given["dtype"] = form.dtype
    if ours.__name__ in ("MixUp", "CutMix") and theirs._labels_getter.__module__ != (
        "torchvision.transforms.v2._utils"
    ):
        raise _NoTwinError
    return given


def _form_after(item: Any, form: _Form) -> _Form:
    name = _name_of(item)
    if name in _TO_TENSOR:
        return replace(form, tensor=True)
    if name == "ToPILImage":
        return _Form()
    if name == "ToTensor":
        return replace(form, tensor=True, dtype="float32")
    if name in ("ToDtype", "ConvertImageDtype") and form.tensor:
        return replace(form, dtype=str(item.dtype).removeprefix("torch."))
    return replace(form, normalized=True) if name == "Normalize" else form


def _twins(item: Any, form: _Form) -> list[Transform]:
    name, after = _name_of(item), _form_after(item, form)
    if name is None or form.in_python:
        raise _NoTwinError
    if name in _NO_WORK or (name == "ToPILImage" and form.dtype == "uint8" and not item.mode):
        return []
    if name in ("ToTensor", "ToDtype", "ConvertImageDtype"):
        if after.dtype == form.dtype:
            return []
        if form.dtype == "uint8" and not getattr(item, "scale", True):
            raise _NoTwinError
        return [CLASSES["ToFloat"](after.dtype)]
    if name not in CLASSES:
        raise _NoTwinError
    given = _arguments_of(item, CLASSES[name], form)
    if "transforms" in given:
        inner = list(given["transforms"])
        if any(_form_after(each, form) != form for each in inner):
            raise _NoTwinError
        twins = [_twins(each, form) for each in inner]
        given["transforms"] = [each[0] if len(each) == 1 else each for each in twins]
    elif form.normalized and name not in _AFTER_NORMALIZE:
        raise _NoTwinError
    return [CLASSES[name](**given)]


class Fallback(_targets.JointTransform):
    """Gives a transform the image in the form that it would have had in its own list."""

    def __init__(
        self,
        function: Callable[..., Any],
        tensor: bool,
        image: str,
        targets: Sequence[_native.TargetColumn],
    ) -> None:
        self.name = getattr(function, "__name__", type(function).__name__)
        self._function = function
        self._tensor = tensor
        self._image = image
        v2 = sys.modules.get("torchvision.transforms.v2")
        self.takes_targets = (
            v2 is not None and isinstance(function, v2.Transform) and self.name != "Lambda"
        )
        self._targets = _targets.places_among(targets) if self.takes_targets else []

    def __call__(self, columns: dict[str, Any], rng: np.random.Generator) -> dict[str, Any]:
        torch, pixels = sys.modules["torch"], columns[self._image]
        if self._tensor:
            image = torch.from_numpy(np.atleast_3d(pixels)).permute(2, 0, 1).contiguous()
        else:
            image = _pillow.from_array(pixels)
        present = [each for each in self._targets if columns.get(each.name) is not None]
        if not present:
            return {self._image: _targets.from_tensor(self._function(image))}
        wrapped = [_wrapped(each.field, columns[each.name], pixels.shape[:2]) for each in present]
        image, *moved = self._function((image, *wrapped))
        changed = {self._image: _targets.from_tensor(image)}
        for each, tensor in zip(present, moved, strict=True):
            changed[each.name] = tensor.numpy()
            if each.field.kind == Kind.KEYPOINTS:
                changed[each.name] = np.concatenate([tensor, columns[each.name][..., 2:]], -1)
        return changed


def _wrapped(field: _native.Field, value: Any, size: tuple[int, int]) -> Any:
    tv_tensors = sys.modules["torchvision.tv_tensors"]
    if field.kind == Kind.MASK:
        return tv_tensors.Mask(value)
    if field.kind == Kind.KEYPOINTS:
        return tv_tensors.KeyPoints(value[..., :2].copy(), canvas_size=size)
    return tv_tensors.BoundingBoxes(value.reshape(-1, 4), format=field.format, canvas_size=size)


def _flattened(items: Iterable[Any]) -> Iterator[Any]:
    for item in items:
        if _name_of(item) == "Compose":
            yield from _flattened(item.transforms)
        else:
            yield item


def translate(
    items: Sequence[Any], image: str, targets: Sequence[_native.TargetColumn]
) -> list[Any]:
    """`items` follow each other. Each becomes native transforms, or else a Fallback."""
    form, result = _Form(), list[Any]()
    items = list(_flattened(items))
    converts = ("ToTensor", *_TO_TENSOR)
    names = [_name_of(item) for item in items]
    first = next((name for name in names if name in (*converts, "ToPILImage", "Normalize")), None)
    # A list that is written for tensors starts with one.
    if first not in converts and (first is not None or "ToDtype" in names):
        form = _Form(tensor=True)
    for item in items:
        try:
            result += _twins(item, form)
        except (_NoTwinError, Error):
            result.append(Fallback(item, form.tensor, image, targets))
            # A callable of the user's own may make anything of a tensor.
            foreign = form.tensor and _name_of(item) in (None, "Lambda")
            floats = _form_after(item, form).dtype != "uint8"
            form = replace(form, in_python=form.in_python or foreign or floats)
        form = _form_after(item, form)
    return result


def translate_for_batches(item: Any) -> Any:
    """Its native twin, or else the item."""
    try:
        (twin,) = _twins(item, _Form(tensor=True))
    except (_NoTwinError, Error, ValueError):
        return item
    return twin if twin._native is not None and twin._native.of_batches else item
