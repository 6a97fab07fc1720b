"""Boxes, masks and keypoints, for the transforms of other libraries that move them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native

Kind = _native.FieldKind


class JointTransform:
    """A Python step in an image's list that takes the image's targets with it."""

    name: str
    _targets: list[_native.TargetColumn]  # Those that it is given.

    def __call__(self, columns: dict[str, Any], rng: np.random.Generator) -> dict[str, Any]:
        """Returns the columns that change."""
        raise NotImplementedError

    @property
    def moves(self) -> bool:
        return bool(places_among(self._targets))


def places_among(targets: Sequence[_native.TargetColumn]) -> list[_native.TargetColumn]:
    """Those that are places in the image, rather than other values of its objects."""
    return [each for each in targets if each.field.kind in (Kind.BOXES, Kind.MASK, Kind.KEYPOINTS)]


def to_corners(boxes: Any, format: str) -> NDArray[np.float64]:
    corners = np.array(boxes, np.float64).reshape(-1, 4)
    if format == "cxcywh":
        corners[:, :2] -= corners[:, 2:] / 2
    if format != "xyxy":
        corners[:, 2:] += corners[:, :2]
    return corners


def from_corners(corners: Any, format: str) -> NDArray[np.float64]:
    boxes = np.array(corners, np.float64)
    if format != "xyxy":
        boxes[:, 2:] -= boxes[:, :2]
    if format == "cxcywh":
        boxes[:, :2] += boxes[:, 2:] / 2
    return boxes


def from_tensor(image: Any) -> Any:
    """Makes height x width x channels of a tensor that has the channels first."""
    is_tensor = hasattr(image, "permute") and image.ndim == 3
    return image.permute(1, 2, 0).numpy(force=True) if is_tensor else image
