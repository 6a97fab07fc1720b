"""Images of rectangles, each in the colour of its label, with their boxes, masks and keypoints."""

import functools

import numpy as np
from torch import from_numpy
from torchvision.ops import box_convert

import headrace as hr

HEIGHT, WIDTH = 48, 60
NAMES = ["nose", "Left_Eye", "Right_Eye"]


@functools.cache
def scenes(count, format="xyxy"):
    """Row i has i % 5 objects, which do not overlap."""
    rng, rows = np.random.default_rng(0), []
    for row in range(count):
        cells = rng.permutation(4)[: row % 5]
        origins = np.column_stack([cells % 2 * WIDTH // 2, cells // 2 * HEIGHT // 2])
        starts = origins + rng.integers(1, 8, origins.shape)
        corners = np.hstack([starts, starts + rng.integers(8, 16, origins.shape)])
        masks = np.zeros((len(cells), HEIGHT, WIDTH), np.uint8)
        for mask, (left, top, right, bottom) in zip(masks, corners, strict=True):
            mask[top:bottom, left:right] = 1
        labels = cells + 1
        image = np.repeat((masks * labels[:, None, None] * 50).sum(0)[..., None], 3, 2)
        points = np.full((len(cells), 3, 3), 2, np.float32)
        points[..., :2] = starts[:, None] + rng.uniform(2, 6, (len(cells), 3, 2))
        boxes = box_convert(from_numpy(corners * 1.0), "xyxy", format).numpy()
        rows.append((labels, image.astype(np.uint8), boxes, masks, points))
    names = ("labels", "image", "boxes", "masks", "keypoints")
    dataset = hr.from_arrays(**dict(zip(names, map(list, zip(*rows, strict=True)), strict=True)))
    return dataset.declare(boxes=hr.Boxes(format), masks=hr.Mask(), keypoints=hr.Keypoints(NAMES))


def check_objects(sample, format="xyxy", slack=2):
    """For an image that no filter has blended. A resampling may move an edge by half a pixel."""
    image = np.asarray(sample["image"])
    corners = box_convert(from_numpy(np.asarray(sample["boxes"])), format, "xyxy").numpy()
    assert len(corners) == len(sample["keypoints"])
    for label, box, mask in zip(sample["labels"], corners, sample["masks"], strict=True):
        assert np.array_equal(mask == 1, image[..., 0] == 50 * label)
        assert (box[2:] > box[:2]).all()
        assert (box[:2] >= 0).all()
        assert (box[2:] <= np.add(image.shape[1::-1], 1e-3)).all()
        places = np.argwhere(mask)[:, ::-1] + 0.5
        assert ((places > box[:2] - slack) & (places < box[2:] + slack)).all()
