"""Each transform beside torchvision's: with its parameters fixed, and as a distribution."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from pictures import distance, picture
from PIL import Image
from running import copies, one, transformed
from scipy import ndimage, stats
from torchvision.transforms import v2
from torchvision.transforms.v2 import functional as F

import headrace as hr
from headrace import transforms as T

sides = st.one_of(st.integers(1, 12), st.integers(13, 150))


def theirs(function, pixels):
    tensor = torch.from_numpy(np.array(pixels)).permute(2, 0, 1)
    return function(tensor).permute(1, 2, 0).numpy()


def both(name, *args, **kwargs):
    return getattr(T, name)(*args, **kwargs), getattr(v2, name)(*args, **kwargs)


def fixed_jitter(**amounts):
    return both("ColorJitter", **{name: (value, value) for name, value in amounts.items()})


# With the most by which a level may differ.
FIXED = [
    (0, both("RandomVerticalFlip", 1)),
    (0, both("Pad", (3, 0, 1, 5), 77)),
    (0, both("Pad", (2, 4), padding_mode="edge")),
    (0, both("RandomSolarize", 100.5, 1)),
    (0, both("RandomPosterize", 3, 1)),
    (0, both("RandomInvert", 1)),
    (0, both("RandomEqualize", 1)),
    (0, both("RandomAutocontrast", 1)),
    (0, both("RGB")),
    (1, both("Grayscale")),
    (1, both("Grayscale", 3)),
    (1, both("RandomGrayscale", 1)),
    *((0, fixed_jitter(brightness=factor)) for factor in (0, 0.37, 1.9)),
    *((1, fixed_jitter(contrast=factor)) for factor in (0, 0.37, 1.9)),
    *((2, fixed_jitter(saturation=factor)) for factor in (0, 0.37, 1.9)),
    *((1, fixed_jitter(hue=turn)) for turn in (-0.5, -0.21, 0.003, 0.4)),
    *((1, both("RandomAdjustSharpness", factor, 1)) for factor in (0, 0.37, 1.99)),
    (1, both("GaussianNoise", 0.3, 0)),
    (1, both("GaussianNoise", -0.3, 0, False)),
]


@pytest.mark.usefixtures("_each_simd_target")
@pytest.mark.parametrize("channels", [1, 3])
def test_with_fixed_parameters_each_is_torchvisions(channels):
    rng = np.random.default_rng(0)
    samples = [np.asarray(picture(131, 70)), np.asarray(picture(33, 47)) // 2 + 30]
    samples += [rng.integers(0, 256, (*size, 3), np.uint8) for size in ((64, 64), (1, 1), (2, 9))]
    for pixels in samples:
        pixels = np.ascontiguousarray(pixels[..., :channels])
        for tolerance, (mine, reference) in FIXED:
            assert distance(one(pixels, [mine]), theirs(reference, pixels)) <= tolerance, mine


@given(sides, sides, st.integers(0, 25), st.integers(0, 25), st.floats(0.05, 12))
def test_blur_is_torchvisions(width, height, across, down, sigma):
    kernel = (2 * min(across, width - 1) + 1, 2 * min(down, height - 1) + 1)
    pixels = np.random.default_rng(0).integers(0, 2, (height, width, 3), np.uint8) * 255
    mine, reference = both("GaussianBlur", kernel, (sigma, sigma))
    assert distance(one(pixels, [mine]), theirs(reference, pixels)) <= 1


def test_blur_reflects_as_often_as_a_small_image_needs():
    pixels = np.asarray(picture(5, 3))
    expected = ndimage.gaussian_filter(pixels * 1.0, 4, mode="mirror", radius=11, axes=(0, 1))
    assert distance(one(pixels, [T.GaussianBlur(23, 4)]), expected) <= 1


def check_warp(ours, expected, inside, interpolation):
    """Away from the image's edge. Under nearest, a tie between two pixels may go either way."""
    assert ours.shape == np.shape(expected)
    errors = np.abs(ours * 1.0 - expected).max(-1)
    if interpolation == "nearest":
        assert (errors > 0).mean() < 0.002
    else:
        assert errors[ndimage.binary_erosion(inside, iterations=4)].max() <= 1


@pytest.mark.parametrize("interpolation", ["nearest", "bilinear", "bicubic"])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("RandomRotation", {"degrees": (33.3, 33.3)}),
        ("RandomRotation", {"degrees": (-121.7, -121.7), "expand": True, "fill": (9, 99, 199)}),
        ("RandomRotation", {"degrees": (90, 90), "expand": True}),
        ("RandomRotation", {"degrees": (12.3, 12.3), "center": (20, 7)}),
        ("RandomAffine", {"degrees": (21.3, 21.3), "scale": (1.37, 1.37), "fill": 50}),
        ("RandomAffine", {"degrees": (-8.1, -8.1), "shear": (17, 17, -9, -9), "center": (31, 40)}),
    ],
)
def test_warps_are_torchvisions(name, options, interpolation):
    image = picture(97, 80)
    mine, reference = both(name, **options, interpolation=v2.InterpolationMode(interpolation))
    # It has bicubic warps only for Pillow's images.
    expected = reference(image) if interpolation == "bicubic" else theirs(reference, image)
    inside = one(np.ones((80, 97, 1), np.uint8), [mine._with(fill=0, interpolation=0)])[..., 0]
    check_warp(one(image, [mine]), expected, inside, interpolation)


@pytest.mark.parametrize("interpolation", ["nearest", "bilinear", "bicubic"])
def test_perspective_is_torchvisions_for_the_corners_that_it_drew(interpolation):
    image, corners = picture(90, 70), np.float32([[0, 0], [89, 0], [89, 69], [0, 69]])
    pixels = np.asarray(image)
    dataset = copies(pixels, 8).with_column("keypoints", np.tile(corners, (8, 1, 1)))
    dataset = dataset.with_column("mask", np.ones((8, 70, 90), np.uint8))
    transform = [T.RandomPerspective(0.6, 1, interpolation)]
    batch = next(iter(hr.Loader(dataset, 8, transform=transform, layout="NHWC")))
    for ours, ends, inside in zip(*batch.values(), strict=True):
        assert np.allclose(ends, ends.round(), atol=1e-3)

        def reference(image, ends=ends):
            mode = v2.InterpolationMode(interpolation)
            return F.perspective(image, corners.tolist(), ends.round().tolist(), mode)

        expected = reference(image) if interpolation == "bicubic" else theirs(reference, image)
        check_warp(ours, expected, inside, interpolation)


@pytest.mark.parametrize("dtype", [np.uint16, np.float32])
@pytest.mark.parametrize("interpolation", ["nearest", "bilinear"])
def test_wide_pixels_warp_and_pad_too(dtype, interpolation):
    pixels = (np.asarray(picture(60, 50)).astype(np.float32) * 100).astype(dtype)
    mode = v2.InterpolationMode(interpolation)
    pairs = [both("RandomRotation", (17.3, 17.3), mode), both("Pad", 4, padding_mode="reflect")]
    expected = theirs(v2.Compose([pair[1] for pair in pairs]), pixels.astype(np.float32))
    ours = one(pixels, [pair[0] for pair in pairs])
    assert ours.dtype == dtype
    check_warp(ours, expected, expected.min(-1) > 0, interpolation)


@pytest.mark.parametrize(("center", "top"), [(True, 10), (False, 0)])
def test_letterbox_is_a_resize_and_a_border(center, top):
    image = picture(100, 49)
    expected = Image.new("RGB", (40, 40), (114, 114, 114))
    expected.paste(image.resize((40, 20), Image.BILINEAR), (0, top))
    assert distance(one(image, [T.Letterbox(40, 114, center=center)]), expected) <= 1
    small = one(image, [T.Letterbox((51, 200), scale_up=False)])
    assert np.array_equal(small[1:50, 50:150], image)


def colour_features(image):
    image = np.asarray(image, float)
    halves = image[: len(image) // 2].mean(), image[:, : image.shape[1] // 3].mean()
    edges = np.abs(np.diff(image, axis=1)).mean()
    return [*image.mean((0, 1)), image.std(), np.ptp(image, axis=2).mean(), edges, *halves]


def assert_alike(ours, expected, blur):
    """`blur` hides differences of rounding, which matter where many draws are equal."""
    rng = np.random.default_rng(0)
    ours, expected = (each + rng.normal(0, blur, np.shape(each)) for each in (ours, expected))
    assert stats.ks_2samp(ours, expected).pvalue.min() > 1e-4


@pytest.mark.parametrize(
    "pair",
    [
        both("ColorJitter", 0.4, 0.4, 0.4, 0.1),
        both("ColorJitter", (1.5, 2), (0.2, 0.4)),
        both("ColorJitter", saturation=2, hue=0.5),
        both("RandomPhotometricDistort"),
        both("RandomChannelPermutation"),
        both("RandomGrayscale", 0.3),
        both("RandomSolarize", 128, 0.2),
        both("GaussianBlur", 9),
        both("RandomErasing", 0.8),
        both("RandomErasing", 1, (0.5, 1), (0.1, 2), (255, 0, 9)),
        both("TrivialAugmentWide"),
        both("RandAugment"),
        both("RandAugment", 3, 25, fill=200),
        *(both("AutoAugment", policy) for policy in v2.AutoAugmentPolicy),
    ],
    ids=lambda pair: repr(pair[0]),
)
def test_pixels_are_distributed_as_torchvisions(pair):
    count, pixels = 1500, np.asarray(picture(44, 36))
    torch.manual_seed(0)
    expected = [colour_features(theirs(pair[1], pixels)) for _ in range(count)]
    ours = [colour_features(image) for image in transformed(copies(pixels, count), [pair[0]])]
    assert_alike(ours, expected, 2)


@pytest.mark.parametrize("name", ["TrivialAugmentWide", "RandAugment"])
def test_a_policy_applies_each_of_torchvisions_operations_and_no_other(name):
    options = {"num_ops": 1, "magnitude": 5} if name == "RandAugment" else {}
    mine, reference = both(name, **options, num_magnitude_bins=8)
    pixels = np.asarray(picture(61, 47)) // 4 * 3 + 20
    names, results = [], []
    for operation, (magnitudes_of, signed) in reference._AUGMENTATION_SPACE.items():
        magnitudes = magnitudes_of(8, 47, 61)
        magnitudes = [0] if magnitudes is None else magnitudes.tolist()
        magnitudes = magnitudes[5:6] or [0] if options else magnitudes
        for amount in [*magnitudes, *(-each for each in magnitudes if signed)]:

            def apply(image, operation=operation, amount=amount):
                return reference._apply_image_or_video_transform(
                    image, operation, amount, reference.interpolation, reference._fill
                )

            names.append(operation)
            results.append(theirs(apply, pixels))
    results, found = np.array(results, np.int16), set()
    for image in {
        each.tobytes(): each for each in transformed(copies(pixels, 3000), [mine])
    }.values():
        errors = np.abs(results - image)
        nearest = errors.sum((1, 2, 3)).argmin()
        assert (errors[nearest] > 2).mean() < 0.02, names[nearest]
        found.add(names[nearest])
    assert found == set(names)


def test_containers_choose_as_torchvision():
    add = [T.GaussianNoise(level / 255 + 1e-4, 0) for level in (1, 2, 4, 8)]
    steps = [T.RandomApply(add[:2], 0.3), T.RandomChoice([add[2], add[3], []], [5, 3, 2])]
    levels = [
        image.item() for image in transformed(copies(np.zeros((1, 1, 1), np.uint8), 4000), steps)
    ]
    counts = np.bincount(levels)[[4, 8, 0, 7, 11, 3]]
    assert (
        stats.chisquare(counts, 4000 * np.outer([0.7, 0.3], [0.5, 0.3, 0.2]).ravel()).pvalue > 1e-3
    )
    shuffled = T.RandomOrder([add[3], T.RandomInvert(1)])
    levels = [
        image.item() for image in transformed(copies(np.zeros((1, 1, 1), np.uint8), 999), shuffled)
    ]
    assert set(levels) == {247, 255}
    assert stats.binomtest(levels.count(255), 999).pvalue > 1e-3


def test_noise_in_8_bits_is_torchvisions_and_independent():
    pixels = np.full((150, 201, 3), 200, np.uint8)
    mine, reference = both("GaussianNoise", 0.05, 0.1)
    torch.manual_seed(0)
    first, second = transformed(copies(pixels, 2), [mine])
    assert stats.ks_2samp(first.ravel(), theirs(reference, pixels).ravel()).pvalue > 1e-3
    for other in (second, *(np.roll(first, 1, axis) for axis in range(3))):
        assert abs(np.corrcoef(first.ravel(), other.ravel())[0, 1]) < 0.015


@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_noise_in_floats_is_in_the_units_of_its_place(dtype):
    pixels = np.full((100, 67, 3), 204, np.uint8)
    steps = [T.ToFloat(), T.GaussianNoise(0.1, 0.2), T.Normalize(0.5, 0.25, dtype)]
    noisy = one(pixels, steps)
    expected = (np.random.default_rng(0).normal(0.9, 0.2, noisy.size).clip(0, 1) - 0.5) / 0.25
    assert stats.ks_2samp(noisy.ravel(), expected.astype(dtype)).pvalue > 1e-3
    assert np.array_equal(one(pixels, steps, layout="NCHW").transpose(1, 2, 0), noisy)
    erased = one(
        pixels, [T.Normalize(0, 0.01, dtype), T.RandomErasing(1, (0.3, 0.3), value="random")]
    )
    assert (erased < 70).mean() == pytest.approx(0.3, abs=0.01)
    assert stats.kstest(erased[erased < 70], "norm").pvalue > 1e-3
