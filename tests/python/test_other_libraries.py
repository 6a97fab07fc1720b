"""torchvision's and Albumentations' transforms in a Loader."""

import albumentations as A
import numpy as np
import pytest
import torch
from albumentations.pytorch import ToTensorV2
from pictures import distance, upright
from running import digests, transformed
from scenes import check_objects, scenes
from torchvision import transforms as v1
from torchvision import tv_tensors
from torchvision.transforms import v2

import headrace as hr
from headrace import transforms as T

MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
BICUBIC = v1.InterpolationMode.BICUBIC


def recipe(M):
    return [
        M.RandomResizedCrop(40, (0.3, 1), interpolation=BICUBIC),
        M.Resize(44, max_size=60),
        M.RandomCrop(36, (1, 2), True, 9),
        M.Pad(2, padding_mode="reflect"),
        M.CenterCrop(38),
        M.RandomHorizontalFlip(0.4),
        M.RandomVerticalFlip(0.1),
        M.RandomApply([M.ColorJitter(0.4, (0.5, 1), 0, 0.1)], 0.8),
        M.RandomChoice([M.RandomRotation(20, fill=3), M.RandomPerspective(0.3)], [1, 3]),
        M.RandomOrder([M.RandomSolarize(99), M.RandomPosterize(4), M.RandomEqualize()]),
        M.RandomAffine(5, (0.1, 0.2), (0.9, 1.1), 4),
        M.RandomGrayscale(0.2),
        M.GaussianBlur((5, 3), (0.2, 1)),
        M.RandomAdjustSharpness(1.5),
        M.RandAugment(1, 5),
        M.TrivialAugmentWide(20, v1.InterpolationMode.BILINEAR),
        M.AutoAugment(v1.AutoAugmentPolicy.SVHN, fill=[1, 2, 3]),
    ]


@pytest.mark.parametrize("M", [v1, v2])
def test_a_compose_becomes_the_native_list(images, M):
    floats = [M.ToTensor()] if M is v1 else [M.ToImage(), M.ToDtype(torch.float32, scale=True)]
    theirs = M.Compose(
        [*recipe(M), *floats, M.Normalize(MEAN, STD), M.RandomErasing(value="random")]
    )
    ours = [*recipe(T), T.ToFloat(), T.Normalize(MEAN, STD), T.RandomErasing(value="random")]
    loader = hr.Loader(images, 8, transform=theirs)
    assert "Python" not in loader.explain()
    assert digests(loader) == digests(hr.Loader(images, 8, transform=ours))
    assert "Python" not in loader.report()


class Darker(v1.CenterCrop):
    def forward(self, image):
        return super().forward(image).point(lambda level: level // 2)


@pytest.mark.parametrize(
    ("steps", "in_python"),
    [
        ([v1.Resize(50), Darker(30), v1.ToTensor()], "Darker"),
        ([v1.Lambda(lambda image: image.rotate(90)), v1.CenterCrop(30), v1.ToTensor()], "Lambda"),
        (
            [v2.ToImage(), v2.CenterCrop(32), v2.JPEG((50, 50)), v2.ToDtype(torch.float32, True)],
            "JPEG",
        ),
        ([v1.CenterCrop(30), v1.ToTensor(), torch.sqrt, v1.Grayscale()], "sqrt, Grayscale"),
        ([v1.CenterCrop(30), v1.ToTensor(), v1.Normalize(0.2, 2), v1.Grayscale()], "Grayscale"),
        (
            [
                v2.CenterCrop(30),
                v2.PILToTensor(),
                v2.ToDtype(torch.float32),
                v2.Normalize([9], [255]),
            ],
            "ToDtype, Normalize",
        ),
        ([v1.Resize((9, 9), v1.InterpolationMode.LANCZOS), v1.ToTensor()], "Resize"),
    ],
)
def test_what_has_no_twin_runs_in_python_on_what_it_expects(images, folder, steps, in_python):
    reference = v1.Compose(steps)
    loader = hr.Loader(images, 100, transform=reference)
    (batch,) = loader
    for image, path in zip(batch["image"], batch["path"], strict=True):
        assert distance(image, reference(upright(folder / path))) <= 1.01 / 255
    assert f"so run in Python: {in_python}." in loader.report()


def test_a_detection_compose_and_mixing_are_translated(images):
    fill = {tv_tensors.Image: (1, 2, 3), tv_tensors.Mask: 255, "others": 0}
    theirs = [
        v2.ToImage(),
        v2.RandomZoomOut(fill),
        v2.RandomIoUCrop(sampler_options=[0.1]),
        v2.SanitizeBoundingBoxes(3),
    ]
    ours = [
        T.RandomZoomOut((1, 2, 3), mask_fill=255),
        T.RandomIoUCrop(sampler_options=[0.1]),
        T.SanitizeBoundingBoxes(3),
    ]
    options = {"batch_transform": T.PadBatch(), "stack_images": False}
    assert digests(hr.Loader(scenes(9), 3, transform=v2.Compose(theirs), **options)) == digests(
        hr.Loader(scenes(9), 3, transform=ours, **options)
    )
    mixed = [
        hr.Loader(
            images,
            4,
            transform=T.CenterCrop(9),
            batch_transform=M.RandomChoice(
                [M.MixUp(alpha=0.2, num_classes=9), M.CutMix(num_classes=9)]
            ),
        )
        for M in (v2, T)
    ]
    assert digests(mixed[0]) == digests(mixed[1])


def each_sample(loader):
    return [dict(zip(b, row, strict=True)) for b in loader for row in zip(*b.values(), strict=True)]


def test_a_v2_transform_without_a_twin_gets_the_targets():
    class Shrink(v2.Resize):
        pass

    steps = v2.Compose(
        [v2.ToImage(), Shrink((24, 20), v2.InterpolationMode.NEAREST_EXACT), v2.Pad(3)]
    )
    for sample in each_sample(hr.Loader(scenes(5)[1:], 4, transform=steps, layout="NHWC")):
        assert sample["image"].shape == (30, 26, 3)
        check_objects(sample)


@pytest.mark.parametrize("theirs", ["pascal_voc", "coco", "yolo"])
@pytest.mark.parametrize("format", ["xyxy", "xywh"])
def test_albumentations_moves_boxes_masks_and_keypoints(theirs, format):
    pipeline = A.Compose(
        [A.RandomCrop(25, 30), A.HorizontalFlip(), ToTensorV2()],
        bbox_params=A.BboxParams(theirs, ["class_labels"] if theirs == "coco" else None),
        keypoint_params=A.KeypointParams("xy"),
    )
    dataset = scenes(30, format)

    def run(**options):
        steps = [T.RandomVerticalFlip(), pipeline, T.Pad(1)]
        return each_sample(hr.Loader(dataset, 8, transform=steps, layout="NHWC", **options))

    found = run()
    assert 10 < sum(len(sample["labels"]) for sample in found) < sum(map(len, dataset["labels"]))
    for sample in found:
        check_objects(sample, format)
        for mask, points in zip(sample["masks"], sample["keypoints"], strict=True):
            assert all(mask[int(y), int(x)] for x, y, seen in points if seen)
    assert digests(run(workers=2)) == digests(found)


def test_albumentations_runs_bare_and_never_leaves_boxes_behind(images):
    gray = transformed(images, A.Compose([A.CenterCrop(9, 9), A.ToGray(p=1)]))
    assert np.ptp(gray, axis=-1).max() == 0
    assert len(list(hr.Loader(scenes(4), 2, transform=A.InvertImg(p=1)))) == 2
    with pytest.raises(hr.Error, match=r"Albumentations: .*without 'boxes'; give it bbox_params"):
        hr.Loader(scenes(4), 2, transform=A.Compose([A.OneOf([A.HorizontalFlip()])]))


def test_boxes_cannot_follow_two_images():
    pixels, boxes = np.zeros((1, 8, 8, 3), np.uint8), np.float32([[[0, 0, 2, 2]]])
    pair = hr.from_arrays(left=pixels, right=pixels, boxes=boxes).declare(boxes=hr.Boxes())
    flip = A.Compose([A.HorizontalFlip(p=1)], bbox_params=A.BboxParams("pascal_voc"))
    for other in (flip, T.RandomHorizontalFlip()):
        with pytest.raises(hr.Error, match="cannot follow all of left, right"):
            hr.Loader(pair, 1, transform={"left": [flip], "right": [other]})
