import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from pictures import distance, picture, upright
from PIL import Image
from running import copies, one, transformed
from scipy import stats
from torchvision.transforms import v2

import headrace as hr
from headrace import transforms as T

MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
TOLERANCE = {"nearest": 0, "bilinear": 1, "bicubic": 2}
sides = st.one_of(st.integers(1, 40), st.integers(1, 400))


def coordinates(height, width):
    """An image whose channels are x and y, from 1."""
    y, x = np.mgrid[1 : height + 1, 1 : width + 1]
    return np.dstack([x, y]).astype(np.uint8)


@settings(max_examples=300)
@given(sides, sides, sides, sides, st.sampled_from(list(TOLERANCE)), st.booleans())
def test_resize_is_pillows(width, height, new_width, new_height, interpolation, noise):
    image = picture(width, height)
    if noise:
        rng = np.random.default_rng(0)
        image = Image.fromarray(rng.integers(0, 2, (height, width, 3), np.uint8) * 255)
    expected = image.resize((new_width, new_height), Image.Resampling[interpolation.upper()])
    ours = one(image, [T.Resize((new_height, new_width), interpolation)])
    assert distance(ours, expected) <= TOLERANCE[interpolation]


@pytest.mark.parametrize("size", [(3, 2), (60, 1), (1, 200)])
def test_extreme_reductions_are_pillows(size):
    image = picture(9000, 300)
    assert distance(one(image, [T.Resize(size[::-1])]), image.resize(size, Image.BILINEAR)) <= 1


@pytest.mark.usefixtures("_each_simd_target")
@pytest.mark.parametrize("interpolation", TOLERANCE)
def test_validation_recipe_is_torchvisions_on_files_of_every_orientation(
    images, folder, interpolation
):
    mode = v2.InterpolationMode(interpolation)
    theirs = v2.Compose([v2.Resize(70, mode), v2.CenterCrop(61)])
    ours = transformed(images, [T.Resize(70, mode), T.CenterCrop(61)])
    for image, path in zip(ours, images["path"], strict=True):
        assert distance(image, theirs(upright(folder / path))) <= TOLERANCE[interpolation], path


@pytest.mark.parametrize("interpolation", ["bilinear", "bicubic"])
def test_validation_recipe_is_torchvisions_on_photographs(real_data, interpolation):
    dataset = hr.open(real_data / "photos")
    theirs = v2.Compose([v2.Resize(256, v2.InterpolationMode(interpolation)), v2.CenterCrop(224)])
    ours = transformed(dataset, [T.Resize(256, interpolation), T.CenterCrop(224)])
    for image, path in zip(ours, dataset["path"], strict=True):
        expected = theirs(upright(real_data / "photos" / path))
        assert distance(image, expected) <= TOLERANCE[interpolation], path


@given(st.integers(8, 90), st.integers(8, 90), st.integers(8, 60), st.sampled_from([None, 61, 99]))
def test_sizes_are_torchvisions(width, height, size, max_size):
    image = picture(width, height)
    for arguments in ({"size": size, "max_size": max_size}, {"size": None, "max_size": size + 9}):
        assert (
            one(image, [T.Resize(**arguments)]).shape[1::-1] == v2.Resize(**arguments)(image).size
        )
    assert np.array_equal(one(image, [T.CenterCrop((size, 33))]), v2.CenterCrop((size, 33))(image))


def pillow_step(step):
    """A transform with no freedom left, and the same in torchvision."""
    kind, a, b = step
    if kind == "resize":
        return T.Resize((a, b), "nearest"), v2.Resize((a, b), v2.InterpolationMode.NEAREST)
    if kind == "crop":
        return T.CenterCrop((a, b)), v2.CenterCrop((a, b))
    return T.RandomHorizontalFlip(1), v2.RandomHorizontalFlip(1)


@settings(max_examples=200)
@given(st.lists(st.tuples(st.sampled_from(["resize", "crop", "flip"]), sides, sides), max_size=5))
def test_a_fused_list_equals_its_steps_one_by_one(folder, steps):
    dataset = hr.open(folder)[:8]
    pairs = [pillow_step(step) for step in steps]
    ours = transformed(dataset, [mine for mine, _ in pairs])
    for image, path in zip(ours, dataset["path"], strict=True):
        expected = upright(folder / path)
        for _, theirs in pairs:
            expected = theirs(expected)
        assert np.array_equal(image, expected)


@pytest.mark.parametrize("shape", [(120, 200), (250, 20), (30, 250)])
def test_random_resized_crop_draws_as_torchvision(shape):
    count = 3000
    # Enlarged with no filter, the corners of the result are the corners of the crop.
    transform = T.RandomResizedCrop((250, 250), (0.2, 1), interpolation="nearest")
    loader = hr.Loader(copies(coordinates(*shape), count), 100, transform=[transform])
    corners = np.concatenate([batch["image"][:, :, [0, -1], [0, -1]] for batch in loader]).astype(
        int
    )
    ours = np.hstack([corners[..., 0] - 1, corners[..., 1] - corners[..., 0] + 1])
    torch.manual_seed(0)
    reference, image = v2.RandomResizedCrop(250, (0.2, 1)), torch.empty(3, *shape)
    draws = [reference.make_params([image]) for _ in range(count)]
    for i, name in enumerate(("left", "top", "width", "height")):
        assert stats.ks_2samp(ours[:, i], [draw[name] for draw in draws]).pvalue > 1e-3, name


def test_random_resized_crop_is_a_crop_and_then_pillows_resize():
    pixels = np.asarray(picture(200, 150))
    where = transformed(
        copies(coordinates(150, 200), 40), [T.RandomResizedCrop(200, interpolation=0)]
    )
    ours = transformed(copies(pixels, 40), [T.RandomResizedCrop((48, 64))])
    for image, corners in zip(ours, where, strict=True):
        box = (*(corners[0, 0] - 1).tolist(), *corners[-1, -1].tolist())
        expected = Image.fromarray(pixels).crop(box).resize((64, 48), Image.BILINEAR)
        assert distance(image, expected) <= 1


@pytest.mark.parametrize("mode", ["constant", "edge", "reflect", "symmetric"])
@pytest.mark.parametrize("padding", [2, (3, 1), (0, 1, 2, 3)])
def test_random_crop_takes_every_window_of_torchvisions_padding_equally(mode, padding):
    pixels = np.random.default_rng(1).integers(0, 256, (6, 7, 3), np.uint8)
    padded = v2.Pad(padding, (9, 8, 7), mode)(Image.fromarray(pixels))
    windows = np.lib.stride_tricks.sliding_window_view(np.asarray(padded), (6, 7, 3))
    counts = {window.tobytes(): 0 for window in windows.reshape(-1, 6, 7, 3)}
    crop = T.RandomCrop((6, 7), padding, fill=(9, 8, 7), padding_mode=mode)
    for image in transformed(copies(pixels, 2000), [crop]):
        counts[image.tobytes()] += 1
    assert stats.chisquare(list(counts.values())).pvalue > 1e-3


def test_random_crop_of_a_small_image_pads_only_if_asked(images):
    with pytest.raises(hr.SampleError, match=r"00\.jpg.*RandomCrop.*too small.*pad_if_needed"):
        transformed(images, [T.RandomCrop(150)])
    padded = transformed(copies(coordinates(3, 4), 200), [T.RandomCrop(6, pad_if_needed=True)])
    assert {np.count_nonzero(image[..., 0]) for image in padded} == {12}
    assert len({image.tobytes() for image in padded}) == 4 * 3


@pytest.mark.parametrize("p", [0, 0.2, 0.5, 1])
def test_flip_has_its_probability(p):
    pixels = coordinates(3, 70)
    results = transformed(copies(pixels, 2000), [T.RandomHorizontalFlip(p)])
    flipped = sum(np.array_equal(image, pixels[:, ::-1]) for image in results)
    assert flipped + sum(np.array_equal(image, pixels) for image in results) == 2000
    assert stats.binomtest(flipped, 2000, p).pvalue > 1e-3


def test_cutout_fills_one_rectangle_anywhere_inside():
    corners = set()
    for image in transformed(copies(coordinates(6, 8), 500), [T.Cutout((3, 4), fill=(0, 99))]):
        y, x = np.nonzero(image[..., 0] == 0)
        assert (len(y), np.ptp(y), np.ptp(x)) == (12, 2, 3)
        assert (image[y, x, 1] == 99).all()
        corners.add((y.min(), x.min()))
    assert len(corners) == 4 * 5


def test_fill_is_in_the_units_of_its_place_in_the_list():
    pixels = np.full((4, 4, 3), 255, np.uint8)
    before = one(pixels, [T.Cutout(4, 51), T.Normalize(0.5, 0.25)])
    between = one(pixels, [T.ToFloat(), T.Cutout(4, 0.2), T.Normalize(0.5, 0.25)])
    assert np.allclose(before, -1.2)
    assert np.allclose(between, -1.2)
    assert (one(pixels, [T.Normalize(0.5, 0.25), T.Cutout(4)]) == 0).all()


@pytest.mark.usefixtures("_each_simd_target")
@pytest.mark.parametrize("layout", ["NCHW", "NHWC", "channels_last"])
@pytest.mark.parametrize("width", [5, 64, 301])
def test_normalize_is_torchvisions_and_rounds_as_torch(images, layout, width):
    def batch(*tail):
        transform = [T.Resize((9, width)), *tail]
        loader = hr.Loader(images, 30, transform=transform, layout=layout, framework="torch")
        result = next(iter(loader))["image"]
        return result.permute(0, 3, 1, 2) if layout == "NHWC" else result

    scaled = v2.ToDtype(torch.float32, scale=True)(batch())
    assert torch.equal(batch(T.ToFloat()), scaled)
    exact = batch(T.Normalize(MEAN, STD))
    assert torch.allclose(exact, v2.Normalize(MEAN, STD)(scaled), atol=1e-6, rtol=0)
    assert torch.equal(batch(T.ToFloat(), T.Normalize(MEAN, STD)), exact)
    for dtype in (torch.float16, torch.bfloat16):
        assert torch.equal(batch(T.Normalize(MEAN, STD, dtype)), exact.to(dtype))


def test_float_images_keep_their_scale_and_sixteen_bits_are_scaled():
    pixels = np.random.default_rng(2).uniform(0, 900, (20, 30, 1))
    transform = [T.Resize((8, 9)), T.RandomHorizontalFlip(1), T.Normalize(5, 2)]
    resized = Image.fromarray(pixels[..., 0].astype(np.float32)).resize((9, 8), Image.BILINEAR)
    expected = (np.asarray(resized)[:, ::-1, None] - 5) / 2
    assert np.allclose(one(pixels, transform), expected, rtol=1e-3)
    wide = pixels.astype(np.uint16)
    assert np.allclose(one(wide, [T.ToFloat()]), wide / 65535)
    assert np.array_equal(one(wide, [T.RandomHorizontalFlip(1)]), wide[:, ::-1])


def test_arrays_without_a_channel_axis_are_gray_images():
    digits = np.random.default_rng(3).integers(0, 256, (4, 28, 28), np.uint8)
    loader = hr.Loader(hr.from_arrays(image=digits), 4, transform=[T.ToFloat()])
    assert np.allclose(next(iter(loader))["image"], digits[:, None] / 255)
