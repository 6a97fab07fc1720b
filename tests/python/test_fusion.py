import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pictures import distance, picture, upright
from PIL import Image
from running import digests, transformed

import headrace as hr
from headrace import transforms as T

STEPS = [
    T.RandomResizedCrop((40, 50)),
    T.Resize(37, "bicubic"),
    T.Letterbox(48, 99, "nearest"),
    T.CenterCrop((31, 70)),
    T.RandomCrop(25, 6, True, padding_mode="reflect"),
    T.Pad((1, 2, 3, 4), 200),
    T.RandomZoomOut(7, (1, 1.5)),
    T.RandomHorizontalFlip(),
    T.RandomVerticalFlip(),
    T.RandomRotation(40, "bilinear", True),
    T.RandomAffine(20, (0.2, 0.2), (0.8, 1.2), 10),
    T.RandomPerspective(0.4, 1, "bicubic"),
    T.ColorJitter(0.4, 0.4, 0.4, 0.1),
    T.ColorJitter(0.5),
    T.RandomSolarize(128, 1),
    T.RandomPosterize(3, 1),
    T.RandomEqualize(1),
    T.RandomAutocontrast(1),
    T.RandomChannelPermutation(),
    T.Grayscale(),
    T.Grayscale(3),
    T.RGB(),
    T.GaussianBlur((9, 3), 1.5),
    T.RandomAdjustSharpness(2, 1),
    T.GaussianNoise(),
    T.RandomErasing(1, value=33),
    T.RandAugment(),
]
lists = st.lists(st.sampled_from(STEPS), max_size=7)


def unfused(steps):
    """Python code between two steps makes the first write its whole result."""
    return [each for step in steps for each in (step, np.asarray)]


@settings(max_examples=300)
@given(lists, st.booleans(), st.sampled_from(["NCHW", "NHWC"]))
def test_a_fused_list_gives_the_bytes_of_its_steps_one_by_one(folder, steps, normalizes, layout):
    dataset = hr.open(folder, schema={"image": hr.Image(orient=False)})[::3]
    steps = [*steps, T.Normalize(0.4, 0.2)] if normalizes else steps
    fused = transformed(dataset, steps, layout=layout)
    apart = transformed(dataset, [np.asarray, *unfused(steps)], layout=layout)
    assert digests([fused]) == digests([apart])


@settings(max_examples=60)
@given(lists)
def test_the_memory_cache_changes_no_byte(images, steps):
    loader = hr.Loader(images[:9], 9, transform=steps, stack_images=False, cache="memory")
    plain = hr.Loader(images[:9], 9, transform=steps, stack_images=False)
    for _ in range(2):
        assert digests(b["image"] for b in loader) == digests(b["image"] for b in plain)


@pytest.mark.parametrize("step", STEPS[7:12] + STEPS[22:24], ids=repr)
def test_a_step_after_to_float_is_the_same_step_before_it(images, step):
    assert digests([transformed(images, [T.ToFloat(), step])]) == digests(
        [transformed(images, [T.RGB(), step, T.ToFloat()])]
    )


def test_explain_shows_what_is_fused(images):
    tables = [
        T.ColorJitter((2, 2)),
        T.RandomHorizontalFlip(),
        T.RandomSolarize(9),
        T.RandomInvert(),
    ]
    steps = [*tables, T.CenterCrop(100), T.Resize(64), T.GaussianBlur(3), T.ToFloat("float16"), abs]
    assert hr.Loader(images, 2, transform=steps, batch_transform=T.CutMix()).explain().splitlines()[
        1:5
    ] == [
        "  pass 1: read only 100 x 100 of 1600 x 1200, table (3 tables merged), resize (bilinear), "
        "write 64 x 64 x 3 flipped",
        "  pass 2: read 64 x 64, blur, write 64 x 64 x 3 as float16",
        "image: abs, in Python",
        "batch: CutMix",
    ]


@pytest.mark.parametrize("options", [{}, {"cache": "memory"}, {"layout": "channels_last"}])
def test_each_view_is_its_own_list_on_the_upright_image(images, folder, options):
    views = [[T.CenterCrop(20)], T.Resize((9, 12)), [T.CenterCrop(30), T.RandomVerticalFlip(1)]]
    transform = [T.Pad(3), T.Views(views), T.RandomInvert(1)]
    loader = hr.Loader(images, 7, transform=transform, as_tuple=("image", "path"), **options)
    for _ in range(2):
        for (first, second, third), paths in loader:
            for i, path in enumerate(paths):
                pixels = np.pad(upright(folder / path), ((3, 3), (3, 3), (0, 0)))
                alone = hr.from_arrays(image=pixels[None])
                for ours, steps in zip((first, second, third), views, strict=True):
                    expected = transformed(alone, [steps, T.RandomInvert(1)], layout="NCHW")[0]
                    assert np.array_equal(ours[i], expected), path


def test_views_of_one_list_draw_apart_and_decode_what_they_need(tmp_path):
    picture(300, 200).save(tmp_path / "a.jpg")
    whole = np.asarray(Image.open(tmp_path / "a.jpg"))
    windows = np.lib.stride_tricks.sliding_window_view(whole, (8, 8, 3))
    loader = hr.Loader(
        hr.open(tmp_path),
        1,
        transform=T.Views([T.RandomCrop(8)] * 3),
        layout="NHWC",
        framework="torch",
    )
    crops = [view[0].numpy() for _ in range(5) for batch in loader for view in batch["image"]]
    assert len({crop.tobytes() for crop in crops}) >= 13  # Some parts of the picture are flat.
    for crop in crops:
        assert (
            min(
                distance(crop, each)
                for each in windows[(windows[..., 3, 3, :] == crop[3, 3]).all(-1)]
            )
            == 0
        )
