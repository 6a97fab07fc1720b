"""Boxes, masks and keypoints on their way through geometric transforms."""

import io
import json

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from running import digests
from scenes import HEIGHT, NAMES, WIDTH, check_objects, scenes
from scipy import stats
from torchvision import tv_tensors
from torchvision.ops import box_convert
from torchvision.transforms import v2

import headrace as hr
from headrace import transforms as T


def samples(dataset, transform, **options):
    loader = hr.Loader(
        dataset, 50, transform=transform, layout="NHWC", stack_images=False, **options
    )
    return [dict(zip(b, row, strict=True)) for b in loader for row in zip(*b.values(), strict=True)]


def wrapped(row):
    size = row["image"].shape[:2]
    return {
        "image": tv_tensors.Image(row["image"].transpose(2, 0, 1).copy()),
        "boxes": tv_tensors.BoundingBoxes(row["boxes"], format="xyxy", canvas_size=size),
        "keypoints": tv_tensors.KeyPoints(row["keypoints"][..., :2].copy(), canvas_size=size),
        "masks": tv_tensors.Mask(row["masks"]),
        "labels": torch.from_numpy(row["labels"]),
    }


@pytest.mark.parametrize("format", ["xyxy", "xywh", "cxcywh"])
@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("RandomHorizontalFlip", [1]),
        ("RandomVerticalFlip", [1]),
        ("Resize", [(31, 100), v2.InterpolationMode.NEAREST_EXACT]),
        ("CenterCrop", [(20, 90)]),
        ("Pad", [(1, 2, 3, 4)]),
        ("RandomRotation", [(31.7, 31.7)]),
        ("RandomAffine", [(-11.3, -11.3), None, (1.7, 1.7), (9, 9)]),
    ],
)
def test_targets_go_where_torchvisions_go(name, arguments, format):
    dataset = scenes(12, format).declare(keypoints=hr.Keypoints())
    reference = v2.Compose([getattr(v2, name)(*arguments), v2.SanitizeBoundingBoxes()])
    ours = samples(dataset, [getattr(T, name)(*arguments), T.SanitizeBoundingBoxes()])
    for row, mine in zip(scenes(12), ours, strict=True):
        if len(row["labels"]) == 0:
            assert (mine["boxes"].shape, len(mine["masks"])) == ((0, 4), 0)
            continue
        expected = reference(wrapped(row))
        assert mine["labels"].tolist() == expected["labels"].tolist()
        assert np.allclose(mine["boxes"], box_convert(expected["boxes"], "xyxy", format), atol=1e-3)
        assert (mine["masks"] != expected["masks"].numpy()).sum() <= 0.002 * mine["masks"].size
        points = expected["keypoints"].numpy()[np.isin(row["labels"], mine["labels"])]
        seen = mine["keypoints"][..., 2] > 0
        assert np.allclose(mine["keypoints"][seen][:, :2], points[seen], atol=1e-3)
        inside = ((points >= 0) & (points <= mine["image"].shape[1::-1])).all(-1)
        assert np.array_equal(seen, inside)


MOVES = [
    T.RandomResizedCrop((40, 70), (0.3, 1), interpolation="nearest"),
    T.Letterbox(70, interpolation="nearest"),
    T.ScaleJitter((80, 80), (0.7, 1.5), "nearest"),
    T.RandomCrop(36, 5, True),
    T.RandomIoUCrop(),
    T.RandomZoomOut(side_range=(1, 2)),
    T.RandomHorizontalFlip(),
    T.RandomVerticalFlip(),
    T.RandomRotation(60, expand=True),
    T.RandomAffine(20, (0.3, 0.3), (0.8, 1.3), 15),
    T.RandomPerspective(interpolation="nearest"),
]


@settings(max_examples=80)
@given(st.lists(st.sampled_from(MOVES), min_size=1, max_size=4), st.sampled_from(["xyxy", "xywh"]))
def test_objects_stay_under_their_boxes_and_masks_in_any_list(steps, format):
    dataset = scenes(10, format)
    plain = samples(dataset, steps)
    for sample in plain:
        check_objects(sample, format, 2 ** len(steps) - 1)  # Later steps enlarge an error.
    assert digests(samples(dataset, steps, cache="memory")) == digests(plain)
    if format == "xyxy":
        assert digests(samples(dataset, [x for s in steps for x in (s, np.asarray)])) == digests(
            plain
        )


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("RandomRotation", [(-10, 50)]),
        ("RandomAffine", [20, (0.1, 0.3), (0.5, 1.5), (-20, 5, 0, 10)]),
        ("RandomPerspective", [0.7, 0.8]),
        ("RandomZoomOut", []),
        ("RandomIoUCrop", []),
        ("ScaleJitter", [(50, 90)]),
        ("RandomShortestSize", [(20, 30, 60), 70]),
        ("RandomResize", [20, 26]),
    ],
)
def test_geometry_is_distributed_as_torchvisions(name, arguments):
    count, row = 1000, scenes(4)[3]
    corners = np.float32([[3, 4], [WIDTH - 9, 2], [WIDTH - 1, HEIGHT - 5]])
    dataset = scenes(4).take([3] * count).select("image", "boxes")
    dataset = dataset.with_column("keypoints", np.tile(corners, (count, 1, 1)))
    ours = [
        [*s["keypoints"].ravel(), *s["image"].shape[:2], len(s["boxes"])]
        for s in samples(dataset, [getattr(T, name)(*arguments)])
    ]
    torch.manual_seed(0)
    reference, expected = getattr(v2, name)(*arguments), []
    inputs = wrapped({**row, "keypoints": corners})
    del inputs["masks"]
    for _ in range(count):
        out = reference(inputs)
        alive = (out["boxes"][:, 2:] > out["boxes"][:, :2]).all(1).sum()
        expected.append([*out["keypoints"].ravel(), *out["image"].shape[1:], alive])
    assert (
        stats.ks_2samp(np.round(ours, 2), np.round(np.array(expected, float), 2)).pvalue.min()
        > 1e-4
    )


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int16", "int32", "int64", "float32"])
def test_a_label_map_keeps_its_labels_and_gets_the_fill(dtype):
    labels = np.array([0, 1] if dtype == "bool" else [3, 250, -70_000 if "3" in dtype else 100])
    fill = {"bool": 1, "uint8": 255}.get(dtype, -1)
    mask = np.random.default_rng(0).choice(labels, (2, 30, 40)).astype(dtype)
    dataset = hr.from_arrays(image=np.zeros((2, 30, 40, 3), np.uint8), mask=mask)
    steps = [T.Resize((47, 33), "bicubic"), T.Pad(2, mask_fill=fill)]
    ours = next(iter(hr.Loader(dataset, 2, transform=steps)))["mask"]
    resized = [
        Image.fromarray(each.astype(np.int32)).resize((33, 47), Image.NEAREST) for each in mask
    ]
    assert ours.dtype == dtype
    assert np.array_equal(ours, np.pad(resized, ((0, 0), (2, 2), (2, 2)), constant_values=fill))
    turned = samples(dataset, [T.RandomRotation(45, "bilinear", mask_fill=fill)])
    assert {*np.unique([each["mask"] for each in turned])} == {*mask.ravel(), fill}


@pytest.mark.parametrize("mode", ["P", "L", "1", "I;16"])
def test_a_png_is_a_mask_of_the_numbers_that_it_stores(tmp_path, mode):
    labels = np.random.default_rng(0).integers(
        0, {"1": 2, "P": 4, "L": 256}.get(mode, 999), (9, 13)
    )
    image = Image.fromarray(labels.astype({"1": bool, "I;16": np.uint16}.get(mode, np.uint8)))
    if mode == "P":
        image.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0, 9, 9, 9])
    image.save(data := io.BytesIO(), "PNG")
    with hr.create(tmp_path / "set", {"mask": hr.Bytes()}) as writer:
        writer.append({"mask": data.getvalue()})
    dataset = hr.open(tmp_path / "set", schema={"mask": hr.Mask("int32")})
    assert np.array_equal(dataset[0]["mask"], labels)


def test_flips_swap_left_and_right_by_the_names_in_a_coco_file(tmp_path):
    Image.new("RGB", (20, 10)).save(tmp_path / "a.png")
    note = {"image_id": 1, "category_id": 1, "bbox": [1, 1, 9, 8]}
    points = [5, 2, 2, 7, 3, 1, 0, 0, 0]
    content = {
        "images": [{"id": 1, "file_name": "a.png", "width": 20, "height": 10}],
        "annotations": [{**note, "keypoints": points}],
        "categories": [{"id": 1, "keypoints": NAMES}, {"id": 2}],
    }
    (tmp_path / "people.json").write_text(json.dumps(content))
    dataset = hr.open(tmp_path / "people.json", images=".")
    hr.convert(dataset, tmp_path / "packed")
    across, down = T.RandomHorizontalFlip(1), T.RandomVerticalFlip(1)
    for each in (dataset, hr.open(tmp_path / "packed")):
        assert each.schema["keypoints"] == hr.Keypoints(NAMES)
        for steps, expected in [
            ([across], [14, 2, 2, 0, 0, 0, 12, 3, 1]),
            ([down], [5, 7, 2, 0, 0, 0, 7, 6, 1]),
            ([across, down], [14, 7, 2, 12, 6, 1, 0, 0, 0]),
        ]:
            assert samples(each, steps)[0]["keypoints"].ravel().tolist() == expected


def test_objects_are_dropped_though_their_boxes_are_not_asked_for():
    dataset, steps = scenes(20), [T.RandomCrop(20)]
    (labels,) = next(iter(hr.Loader(dataset, 20, transform=steps, as_tuple=["labels"])))
    assert [list(each) for each in labels] == [list(s["labels"]) for s in samples(dataset, steps)]
    assert sum(map(len, labels)) < sum(map(len, dataset["labels"]))


def test_a_ragged_column_that_is_not_by_object_is_an_error_with_its_cure():
    dataset = scenes(8).with_column("caption", [np.arange(7 + i) for i in range(8)])
    with pytest.raises(hr.SampleError, match=r"0 boxes, but 7 values in 'caption'.*per_object"):
        samples(dataset, [T.RandomCrop(20)])
    for i, sample in enumerate(
        samples(dataset, [T.RandomCrop(20)], per_object=["labels", "masks", "keypoints"])
    ):
        check_objects(sample)
        assert len(sample["caption"]) == 7 + i


def test_an_image_never_moves_silently_without_its_targets():
    dataset = scenes(4)
    undeclared = dataset.with_column("boxes", dataset["boxes"])
    with pytest.raises(hr.Error, match=r"declare\(boxes=Boxes"):
        hr.Loader(undeclared, 2, transform=[T.RandomHorizontalFlip()])
    with pytest.raises(hr.SampleError, match="changed the size of the image, but not 'boxes'"):
        samples(dataset, [lambda image: image[::2]])
    with pytest.raises(hr.SampleError, match=r"'masks' is 5 x 4, but its image is"):
        samples(dataset.with_column("masks", np.zeros((4, 4, 5), np.uint8)), [T.Pad(1)])


def test_each_view_has_its_own_targets():
    views = T.Views([MOVES[0], MOVES[9]])
    batch = next(iter(hr.Loader(scenes(20), 20, transform=[MOVES[6], views], layout="NHWC")))
    for view in range(2):
        for i in range(20):
            check_objects({name: column[view][i] for name, column in batch.items()})


def test_tv_tensors_of_a_python_data_set_follow():
    rows = [{**wrapped(row), "image": row["image"]} for row in scenes(8).take([1, 2, 3])]
    for sample in samples(hr.from_python(rows), [MOVES[0], MOVES[6]]):
        check_objects(sample)


def test_padded_targets_come_with_counts():
    dataset, steps = scenes(9), [T.RandomIoUCrop()]
    options = {"transform": steps, "stack_images": False}
    lists = next(iter(hr.Loader(dataset, 9, **options)))
    padded = next(
        iter(hr.Loader(dataset, 9, batch_transform=T.PadBatch(length=6, multiple_of=32), **options))
    )
    assert padded["counts"].tolist() == [len(each) for each in lists["boxes"]]
    assert padded["image_sizes"].tolist() == [list(each.shape[1:]) for each in lists["image"]]
    assert (padded["image"].shape, padded["masks"].shape) == ((9, 3, 64, 64), (9, 6, 64, 64))
    for name, column in lists.items():
        for row, own in zip(padded[name], column, strict=True):
            widths = [(0, room - size) for room, size in zip(row.shape, own.shape, strict=True)]
            assert np.array_equal(row, np.pad(own, widths, constant_values=-(name == "labels")))
