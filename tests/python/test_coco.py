"""COCO, beside pycocotools."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pictures import picture
from pycocotools import mask as mask_tools
from pycocotools.coco import COCO

import headrace as hr

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")
WIDTH, HEIGHT = 37, 23


def check(path, **options):
    dataset, coco = hr.open(path, **options), COCO(path)
    assert dataset["image_id"].tolist() == list(coco.imgs)
    for row in dataset:
        image, notes = coco.imgs[row["image_id"]], coco.imgToAnns[row["image_id"]]
        size = image["height"], image["width"]
        corners = [[x, y, x + w, y + h] for x, y, w, h in (note["bbox"] for note in notes)]
        assert row["image"].shape == (*size, 3)
        assert np.array_equal(row["boxes"], np.float32(corners).reshape(-1, 4))
        assert np.array_equal(row["area"], np.float32([note["area"] for note in notes]))
        assert row["labels"].tolist() == [note["category_id"] for note in notes]
        assert row["iscrowd"].tolist() == [note["iscrowd"] for note in notes]
        assert np.array_equal(
            row["masks"], np.reshape(list(map(coco.annToMask, notes)), (-1, *size))
        )
    return dataset


def write(folder, *notes, **top):
    (folder / "val").mkdir(exist_ok=True)
    picture(WIDTH, HEIGHT).save(folder / "val/a.jpg")
    images = [{"id": i, "file_name": "a.jpg", "width": WIDTH, "height": HEIGHT} for i in (9, 4)]
    usual = {"image_id": 4, "bbox": [1, 2, 3.5, 4], "category_id": 90, "area": 1, "iscrowd": 0}
    notes = [{"id": i, **usual, **note} for i, note in enumerate(notes)]
    (path := folder / "x_val.json").write_text(
        json.dumps({"annotations": notes, "images": images, **top})
    )
    return path


def test_real_annotations(real_data):
    notes = real_data / "coco/annotations"
    dataset = check(notes / "instances_val2017.json", images="val2017")
    assert min(map(len, dataset["boxes"])) == 0
    both = hr.open([notes / "instances_val2017.json", notes / "captions_val2017.json"])
    captions = json.loads((notes / "captions_val2017.json").read_text())["annotations"]
    for image, ours in zip(both["image_id"], both["captions"], strict=True):
        assert ours == [each["caption"] for each in captions if each["image_id"] == image]
    assert list(both.schema) == [*dataset.schema, "captions"]


points = st.tuples(st.floats(-9, WIDTH + 9), st.floats(-9, HEIGHT + 9) | st.integers(0, HEIGHT))
polygons = st.lists(points, min_size=3, max_size=7).map(lambda each: np.ravel(each).tolist())


@settings(max_examples=60)
@given(st.lists(polygons, min_size=1, max_size=3), st.integers(0, 99))
def test_masks_are_those_of_pycocotools(tmp_path_factory, outline, seed):
    runs = np.random.default_rng(seed).multinomial(WIDTH * HEIGHT, [0.6, 0.001, 0.1, 0.25, 0.049])
    plain = {"size": [HEIGHT, WIDTH], "counts": runs.tolist()}
    packed = {**plain, "counts": mask_tools.frPyObjects(plain, HEIGHT, WIDTH)["counts"].decode()}
    check(
        write(
            tmp_path_factory.mktemp("coco"),
            *({"segmentation": s} for s in (outline, plain, packed)),
        )
    )


def test_keypoints_box_formats_and_what_other_tools_write(tmp_path):
    notes = {"keypoints": [1, 2, 2, 3, 4, 0]}, {"image_id": "4", "area": None, "segmentation": []}
    path = write(tmp_path, *notes)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes() + b"\r\n")
    empty, row = hr.open(path, schema={"boxes": hr.Boxes("xywh")})
    assert (empty["boxes"].shape, empty["keypoints"].shape) == ((0, 4), (0, 2, 3))
    assert row["keypoints"].tolist() == [[[1, 2, 2], [3, 4, 0]], [[0, 0, 0]] * 2]
    assert (row["boxes"][0].tolist(), row["area"].tolist()) == ([1, 2, 3.5, 4], [1, 14])


@pytest.mark.parametrize(
    ("note", "cause"),
    [
        ({"image_id": 5}, "image 5, which is not listed"),
        ({"bbox": [1, 2, 3]}, "bbox of 4 numbers"),
        ({"category_id": "cat"}, '"cat" is not an integer'),
        ({"segmentation": {"size": [1, 1], "counts": [1]}}, "a mask is 1 x 1"),
        ({"segmentation": {"size": [HEIGHT, WIDTH], "counts": [5, 9999]}}, "do not fit"),
        ({"segmentation": [[0, 0, 1e9, 0, 5, 5]]}, "far outside"),
    ],
)
def test_a_bad_annotation_is_named(tmp_path, note, cause):
    with pytest.raises(ValueError, match=cause):
        list(hr.open(write(tmp_path, note)))


def test_an_image_must_have_the_size_that_was_annotated(tmp_path):
    path = write(tmp_path, {})
    turned = picture(HEIGHT, WIDTH)
    (exif := turned.getexif())[0x0112] = 6
    turned.save(tmp_path / "val/a.jpg", exif=exif)
    with pytest.raises(hr.SampleError, match="annotations are for 37 x 23; to turn images upright"):
        hr.open(path)[0]
    assert hr.open(path, schema={"image": hr.Image()})[0]["image"].shape == (HEIGHT, WIDTH, 3)
    with pytest.raises(FileNotFoundError, match="give their folder as images="):
        hr.open(path, images="elsewhere")
