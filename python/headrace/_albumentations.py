"""Runs an Albumentations pipeline on an image and its targets."""

import copy
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _native, _targets
from ._errors import ArgumentError
from ._targets import Kind

# Each as one of our formats, and whether it counts in shares of the sides.
_FORMATS = {
    "pascal_voc": ("xyxy", False),
    "coco": ("xywh", False),
    "albumentations": ("xyxy", True),
    "yolo": ("cxcywh", True),
}


def is_pipeline(value: Any) -> bool:
    module = sys.modules.get("albumentations")
    return module is not None and isinstance(value, (module.BaseCompose, module.BasicTransform))


def _moves(pipeline: Any) -> bool:
    inner = getattr(pipeline, "transforms", ())
    dual = isinstance(pipeline, sys.modules["albumentations"].DualTransform)
    return (dual and type(pipeline).__name__ != "ToTensorV2") or any(map(_moves, inner))


class Pipeline(_targets.JointTransform):
    """Each box and keypoint carries its number through, which tells what is left of the objects."""

    name = "Albumentations"

    def __init__(self, pipeline: Any, image: str, targets: Sequence[_native.TargetColumn]) -> None:
        compose = sys.modules["albumentations"].Compose
        # A copy, since it is seeded for each sample.
        pipeline = copy.deepcopy(pipeline)
        self._pipeline = pipeline if isinstance(pipeline, compose) else compose([pipeline])
        self._image = image
        self._targets = list(targets) if _moves(pipeline) else []
        self._settings = {key: each.params for key, each in self._pipeline.processors.items()}
        if getattr(self._settings.get("keypoints"), "format", "xy") != "xy":
            raise ArgumentError('Albumentations: the format of keypoint_params must be "xy"')

    def _only(self, kind: Kind, key: str, columns: dict[str, Any]) -> _native.TargetColumn | None:
        found = [
            t for t in self._targets if t.field.kind == kind and columns.get(t.name) is not None
        ]
        if len(found) > 1:
            raise ArgumentError(f"it takes one column of {key}, but there are {len(found)}")
        if found and key not in self._settings:
            parameter = "bbox_params" if key == "bboxes" else "keypoint_params"
            raise ArgumentError(
                f"it would move the image without {found[0].name!r}; give it {parameter}"
            )
        return found[0] if found else None

    def check(self, names: Sequence[str]) -> None:
        """Fails if it cannot move these columns."""
        try:
            self._only(Kind.BOXES, "bboxes", dict.fromkeys(names, True))
            self._only(Kind.KEYPOINTS, "keypoints", dict.fromkeys(names, True))
        except ArgumentError as error:
            raise ArgumentError(f"{self.name}: {error}") from None

    def __call__(self, columns: dict[str, Any], rng: np.random.Generator) -> dict[str, Any]:
        image = columns[self._image]
        boxes = self._only(Kind.BOXES, "bboxes", columns)
        points = self._only(Kind.KEYPOINTS, "keypoints", columns)
        masks = {
            each.name: np.asarray(columns[each.name])
            for each in self._targets
            if each.field.kind == Kind.MASK and columns.get(each.name) is not None
        }
        given = {"bboxes": np.zeros((0, 5)), "keypoints": np.zeros((0, 3))}
        if boxes:
            given["bboxes"] = self._boxes_in(columns[boxes.name], boxes.field.format, image.shape)
        if points:
            given["keypoints"] = _points_in(columns[points.name], image.shape)
        inputs: dict[str, Any] = {"image": image}
        for key, settings in self._settings.items():
            inputs[key] = given[key]
            inputs.update({name: [0] * len(given[key]) for name in settings.label_fields or ()})
        planes = [plane for each in masks.values() for plane in each.reshape(-1, *image.shape[:2])]
        if planes:
            inputs["masks"] = _for_opencv(np.stack(planes))

        self._pipeline.set_random_seed(int(rng.integers(2**32)))
        outputs = self._pipeline(**inputs)

        changed = {self._image: _targets.from_tensor(outputs["image"])}
        shape = changed[self._image].shape
        moved = np.asarray(outputs["masks"]) if planes else np.zeros((0, *shape[:2]))
        for name, each in masks.items():
            own, moved = np.split(moved, [len(each) if each.ndim == 3 else 1])
            changed[name] = own.reshape(*each.shape[:-2], *shape[:2]).astype(each.dtype)
        if points:
            changed[points.name] = _points_out(outputs["keypoints"], columns[points.name])
        if boxes:
            rows = np.asarray(outputs["bboxes"], np.float64).reshape(-1, 5)
            self._keep_objects(rows[:, 4].astype(np.int64), columns, changed)
            changed[boxes.name] = self._boxes_out(rows[:, :4], boxes.field.format, shape)
        return changed

    def _keep_objects(self, kept: Any, columns: dict[str, Any], changed: dict[str, Any]) -> None:
        count = len(columns[self._targets[0].name])
        for each in self._targets[1:]:
            value: Any = changed.get(each.name, columns.get(each.name))
            single = each.field.kind in (Kind.MASK, Kind.KEYPOINTS) and np.ndim(value) == 2
            if not each.per_object or value is None or single:
                continue
            if len(value) != count:
                raise ArgumentError(
                    f"there are {count} boxes, but {len(value)} values in {each.name!r}; "
                    "see per_object"
                )
            changed[each.name] = (
                value[kept] if hasattr(value, "shape") else [value[i] for i in kept]
            )

    def _format_and_scale(self, shape: tuple[int, ...]) -> tuple[str, Any]:
        format, shares = _FORMATS[self._settings["bboxes"].format]
        return format, np.tile(shape[1::-1], 2) if shares else 1

    def _boxes_in(self, boxes: Any, format: str, shape: tuple[int, ...]) -> Any:
        # It refuses a box that is empty or leaves the image.
        corners = _targets.to_corners(boxes, format).clip(0, np.tile(shape[1::-1], 2))
        sound = np.flatnonzero((corners[:, 2:] > corners[:, :2]).all(1))
        theirs, scale = self._format_and_scale(shape)
        return np.column_stack([_targets.from_corners(corners[sound], theirs) / scale, sound])

    def _boxes_out(self, boxes: Any, format: str, shape: tuple[int, ...]) -> Any:
        theirs, scale = self._format_and_scale(shape)
        corners = _targets.to_corners(boxes * scale, theirs)
        return _targets.from_corners(corners, format).astype(np.float32)


def _for_opencv(masks: Any) -> Any:
    if masks.dtype.kind == "f":
        return masks.astype(np.float32, copy=False)
    return masks if masks.dtype == np.uint8 else masks.astype(np.int32)


def _points_in(keypoints: Any, shape: tuple[int, ...]) -> Any:
    flat = np.reshape(keypoints, (-1, np.shape(keypoints)[-1] or 1))
    inside = ((flat[:, :2] >= 0) & (flat[:, :2] < shape[1::-1])).all(1)
    seen = np.flatnonzero(inside & (flat[:, 2:] != 0).all(1))
    return np.column_stack([flat[seen, :2], seen])


def _points_out(moved: Any, before: Any) -> Any:
    """One that is gone is all zeros if it has a visibility, and else not a number."""
    numbers = np.shape(before)[-1]
    rows = np.asarray(moved).reshape(-1, 3)
    places = rows[:, 2].astype(np.int64)
    flat = np.reshape(before, (-1, numbers or 1))
    result = np.full(flat.shape, 0 if numbers == 3 else np.nan, np.float32)
    result[places] = np.column_stack([rows[:, :2], flat[places, 2:]])
    return result.reshape(np.shape(before))
