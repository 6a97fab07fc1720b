"""Rows as thumbnails and short texts."""

import base64
import colorsys
import reprlib
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _native, _python_table, _targets, _values
from .._dataset import Dataset
from .._errors import Error, SkippedSampleWarning
from .._fields import Boxes, ClassLabel, Image, Keypoints, Mask, Tensor
from .._loader import Loader
from .._transform import CLASSES, Transform, is_scaling
from .markup import Markup, tag

SIDE = 256
_MAX_TEXT = 240
_MAX_OBJECTS = 200
_PALETTE = np.array([colorsys.hsv_to_rgb(i * 0.618 % 1, 0.75, 255) for i in range(256)], np.uint8)


def image_column(dataset: Dataset) -> str | None:
    schema = dataset.schema
    names = [name for name, field in schema.items() if isinstance(field, Image)]
    field = schema.get("image")
    gray = isinstance(field, Tensor) and field.dtype == "uint8" and len(field.shape) == 2
    return "image" if gray or "image" in names else next(iter(names), None)


def thumbnails(
    dataset: Dataset, transforms: Sequence[Transform] = (), seed: int = 0
) -> list[Markup]:
    """One for each row, with its boxes, masks and keypoints, or else with why there is none."""
    image = image_column(dataset)
    if image is None or len(dataset) == 0:
        return [Markup()] * len(dataset)
    targets = _native.targets_of(dataset._native, None)
    places = {each.name: each.field for each in _targets.places_among(targets)}
    names = [image, *places, *(each.name for each in targets if each.name == "labels")]
    steps = [each for each in transforms if not is_scaling(each)]
    shown: dict[int, Markup] = {}
    try:
        loader = Loader(
            dataset.select(*names).rename(**{image: "image"}),
            len(dataset),
            seed=seed,
            distributed=False,
            transform={"image": [*steps, CLASSES["Resize"](None, max_size=SIDE)]},
            layout="NHWC",
            stack_images=False,
            on_error="skip",
            with_index=True,
        )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", SkippedSampleWarning)
            (batch,) = loader
        for place, row in enumerate(batch["index"].tolist()):
            shown[row] = _picture({name: column[place] for name, column in batch.items()}, places)
        for error in loader.skipped:
            shown[error.index] = _failure(error)
    except Error as error:
        return [_failure(error)] * len(dataset)
    return [shown[row] for row in range(len(dataset))]


def _failure(error: Exception) -> Markup:
    return tag("p", str(error).partition("; pass on_error")[0], class_="fault")


def _picture(sample: dict[str, Any], places: dict[str, _native.Field]) -> Markup:
    pixels = sample["image"]
    if pixels is None or pixels.dtype != np.uint8:
        return tag("p", "no image" if pixels is None else f"{pixels.dtype} pixels", class_="fault")
    pixels = pixels[..., :3] if pixels.shape[2] > 2 else pixels[..., [0, 0, 0]]
    height, width = pixels.shape[:2]
    shapes: list[Markup] = []
    for name, field in places.items():
        if (value := sample[name]) is None:
            continue
        if field.kind == _targets.Kind.MASK:
            pixels = _tinted(pixels, value)
        elif field.kind == _targets.Kind.BOXES:
            shapes += _boxes(_targets.to_corners(value, field.format), sample.get("labels"))
        elif value.size > 0:
            points = [each for each in value.reshape(-1, value.shape[-1]) if all(each[2:])]
            shapes += [
                tag("circle", cx=f"{x:.1f}", cy=f"{y:.1f}", r=2, fill="#ff0") for x, y, *_ in points
            ]
    jpeg: Any = _native.Reencoding(None, 85).apply(
        np.ascontiguousarray(pixels), Image()._to_native()
    )
    source = f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
    picture = tag("image", href=source, width=width, height=height)
    return tag("svg", picture, shapes, viewBox=f"0 0 {width} {height}", role="img")


def _tinted(pixels: Any, masks: Any) -> Any:
    """Each object, or each label but 0, gets a colour of its own."""
    labels = masks.reshape(pixels.shape[:2]) if masks.size == pixels[..., 0].size else None
    if labels is None:
        labels = ((masks != 0) * np.arange(1, len(masks) + 1)[:, None, None]).max(0, initial=0)
    tint = pixels // 2 + _PALETTE[labels.astype(np.int64) % len(_PALETTE)] // 2
    return np.where(labels[..., None] != 0, tint, pixels)


def _boxes(corners: Any, labels: Any) -> list[Markup]:
    shapes = []
    for number, (left, top, right, bottom) in enumerate(corners[:_MAX_OBJECTS].round(1).tolist()):
        colour = f"#{_PALETTE[number + 1].tobytes().hex()}"
        sides = {"width": round(right - left, 1), "height": round(bottom - top, 1)}
        shapes.append(tag("rect", x=left, y=top, **sides, fill="none", stroke=colour))
        if labels is not None and len(labels) == len(corners):
            shapes.append(
                tag("text", str(labels[number]), x=left + 2, y=top + 10, font_size=10, fill=colour)
            )
    return shapes


def texts(dataset: Dataset) -> list[dict[str, str]]:
    """For each row, the columns that no thumbnail shows."""
    schema, image = dataset.schema, image_column(dataset)
    drawn = (Image, Mask, Boxes, Keypoints) if image else ()
    names = [
        name for name, field in schema.items() if name != image and not isinstance(field, drawn)
    ]
    if not names:
        return [{}] * len(dataset)
    others, rows = dataset.select(*names), []
    for row in range(len(dataset)):
        try:
            cells = others._native.raw(row)
            _python_table.resolve(cells, dataset._context.tables)
            rows.append(
                {name: _in_short(_values.to_cell(cells[name]), schema[name]) for name in names}
            )
        except Error as error:
            rows.append({"error": str(error)})
    return rows


def _in_short(value: Any, field: Any) -> str:
    if isinstance(field, ClassLabel) and value in range(len(field.names)):
        value = field.names[value]
    if isinstance(value, np.ndarray) and value.size > 12:
        return f"{value.dtype} of shape {value.shape}"
    if isinstance(value, bytes):
        return f"{len(value):,} bytes"
    plain = isinstance(value, str | np.ndarray | np.generic)
    text = str(value) if plain else reprlib.repr(value)
    return text if len(text) <= _MAX_TEXT else f"{text[:_MAX_TEXT]}…"


def table(dataset: Dataset, rows: int = 8) -> str:
    """For a notebook."""
    first = dataset[:rows]
    pictures, cells = thumbnails(first), texts(first)
    image = image_column(dataset)
    names = list(dict.fromkeys(name for row in cells for name in row))
    head = tag("tr", [tag("th", name) for name in ["", *([image] if image else []), *names]])
    body = [
        tag(
            "tr",
            tag("th", str(row)),
            [tag("td", tag("div", pictures[row], style="width: 112px"))] if image else [],
            [tag("td", cells[row].get(name, "")) for name in names],
        )
        for row in range(len(first))
    ]
    caption = tag("p", f"{len(dataset):,} rows: {', '.join(dataset.schema)}")
    # Notebooks would otherwise set what stands between two dollar signs as a formula.
    return tag("div", caption, tag("table", head, body), class_="tex2jax_ignore mathjax_ignore")
