import inspect
import pickle

import numpy as np
import pytest
import torch
from running import transformed
from torchvision.transforms import v2

import headrace as hr
from headrace import transforms as T

SHARED = sorted(set(T.__all__) & set(dir(v2)) - {"Transform"})


@pytest.mark.parametrize("name", SHARED)
def test_parameters_and_defaults_are_torchvisions(name):
    ours = inspect.signature(getattr(T, name)).parameters
    theirs = dict(inspect.signature(getattr(v2, name)).parameters)
    for lacking in {"labels_getter", "inplace"} - set(ours):
        theirs.pop(lacking, None)
    assert list(ours)[: len(theirs)] == list(theirs)
    for key, parameter in theirs.items():
        assert ours[key].default == getattr(parameter.default, "value", parameter.default), key
    assert all(f"{key}: " in getattr(T, name).__doc__ for key in ours)


def test_a_transform_is_a_value():
    sizes = [3, 4]
    made = T.RandomApply(
        [T.Resize(sizes, v2.InterpolationMode.BICUBIC), T.ToFloat(torch.half)], 0.3
    )
    sizes[0] = 9
    assert made.transforms[0].size == [3, 4]
    assert pickle.loads(pickle.dumps(made)) == made != T.RandomApply(made.transforms)
    assert repr(T.RandomCrop(np.int64(8), padding=2)) == "RandomCrop(size=np.int64(8), padding=2)"
    with pytest.raises(AttributeError, match="cannot be changed"):
        made.p = 1


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: T.Resize(0), r"Resize: size must be a side or \(height, width\), of 1 to"),
        (lambda: T.Resize(2.5), "Resize: size must be .* not 2.5"),
        (lambda: T.Resize(10**6), "Resize: size must be"),
        (lambda: T.Resize(10**30), "Resize: size must be"),
        (lambda: T.Resize(), "Resize: missing a required argument: 'size'"),
        (lambda: T.Resize(8, scale=2), "Resize: .*unexpected keyword argument 'scale'"),
        (lambda: T.Resize(object()), "Resize: size cannot hold"),
        (lambda: T.Resize(8, max_size=8), "must be larger"),
        (lambda: T.Resize(8, "lanczos"), "interpolation must be one of"),
        (lambda: T.Resize(8, antialias=False), "always antialiases"),
        (lambda: T.CenterCrop((1, 2, 3)), r"CenterCrop: size must be .* not \(1, 2, 3\)"),
        (lambda: T.RandomResizedCrop(8, scale=(1, 0.5)), r"scale must be \(lowest, highest\)"),
        (lambda: T.RandomResizedCrop(8, ratio=(0, 1)), "ratio must be .* above 0"),
        (lambda: T.RandomCrop(8, padding=-1), "padding must be pixels from 0"),
        (lambda: T.RandomCrop(8, padding_mode="wrap"), "padding_mode must be one of"),
        (lambda: T.RandomHorizontalFlip(float("nan")), "p must be a number from 0 to 1"),
        (lambda: T.Normalize(0, 0), "std must not be zero"),
        (lambda: T.ToFloat("int8"), 'dtype must be one of "float32"'),
        (lambda: T.ColorJitter(hue=0.6), "ColorJitter: hue must be"),
        (lambda: T.ColorJitter(-0.1), "ColorJitter: brightness must be"),
        (lambda: T.GaussianBlur(4), "kernel_size must be an odd side"),
        (lambda: T.RandomAffine(0, shear=(1, 2, 3)), "RandomAffine: shear must be"),
        (lambda: T.RandAugment(magnitude=31), "magnitude must be less than"),
        (lambda: T.AutoAugment("mnist"), 'policy must be one of "imagenet"'),
        (lambda: T.RandomApply([abs]), "RandomApply: .*abs.* is not native"),
        (lambda: T.RandomChoice([T.RGB()], p=[1, 2]), "a weight for each"),
        (lambda: T.RandomChoice([T.RGB(), T.MixUp()]), "both images and batches"),
        (lambda: T.ByEpoch({3: T.RGB()}), "ByEpoch: schedule must be .* from 0 on"),
        (lambda: T.MaskTokens(4, 100), "MaskTokens: missing .* 'special_ids'"),
    ],
)
def test_a_bad_parameter_is_an_error_at_once(make, message):
    with pytest.raises(hr.Error, match=message):
        make()


NORMALIZE = T.Normalize(0.5, 0.5)


@pytest.mark.parametrize(
    ("transform", "message"),
    [
        ([T.Normalize((0, 0), (1, 1))], "Normalize: mean has 2 values, but the image has 3"),
        ([T.Grayscale(), T.Normalize((0, 0, 0), 1)], "Normalize: mean has 3 values"),
        ([T.Cutout(4, fill=300)], "Cutout: fill must be from 0 to 255"),
        ([T.ToFloat(), T.Cutout(4, 7), T.Resize(9)], "Resize: it cannot work with a fill of 7"),
        (
            [NORMALIZE, T.RandomApply([T.ColorJitter(1)], 1e-9)],
            "RandomApply: ColorJitter: .*Normalize",
        ),
        (
            [NORMALIZE, T.RandomChoice([T.RGB(), T.RandomInvert()], [1, 1e-9])],
            "RandomInvert: it cannot",
        ),
        ([NORMALIZE, T.TrivialAugmentWide()], "TrivialAugmentWide: it cannot follow Normalize"),
        ([T.ByEpoch({0: [], 99: T.Pad(1, 999)})], "ByEpoch: Pad: fill must be"),
        ([T.ToFloat(), T.RandomSolarize(128)], "RandomSolarize: threshold is above white"),
        ([T.RandomErasing(value="random")], "RandomErasing: .*after Normalize"),
        ([T.Resize((32, 32)), T.RandomCrop(64)], "RandomCrop: the image of 32 x 32 is too small"),
        ([T.RandomIoUCrop()], "RandomIoUCrop: it needs a column of Boxes"),
        ([T.MixUp()], "MixUp works on batches"),
        ([T.Views([[], []]), abs], "Views: no Python code can follow"),
        ([T.ToFloat(), T.Views([[], []])], "Views: it takes 8-bit pixels"),
        ([T.ToFloat], "call it first"),
        (["flip"], "takes transforms and callables"),
        ({"path": [T.ToFloat()]}, "column 'path' holds text"),
        ({"img": [T.ToFloat()]}, "no column 'img'"),
    ],
)
def test_a_list_that_cannot_work_fails_when_the_loader_is_made(images, transform, message):
    with pytest.raises(hr.Error, match=message):
        hr.Loader(images, 2, transform=transform)


def test_colours_of_wide_pixels_are_refused_by_name():
    dataset = hr.from_arrays(image=np.zeros((2, 8, 8, 3), np.float32))
    with pytest.raises(hr.Error, match="ColorJitter: it takes 8-bit pixels, not float32"):
        hr.Loader(dataset, 2, transform=[T.ColorJitter(0.4)])


def test_sizes_that_change_together_by_epoch_are_not_refused(images):
    resize = T.ByEpoch({0: T.Resize((20, 20)), 2: T.Resize((40, 40))})
    crop = T.ByEpoch({0: T.RandomCrop(16), 2: [T.RandomCrop(32), T.Grayscale()]})
    loader = hr.Loader(images, 4, transform=[resize, crop], cache="memory")
    shapes = [{batch["image"].shape[1:] for batch in loader} for _ in range(4)]
    assert shapes == [{(3, 16, 16)}] * 2 + [{(1, 32, 32)}] * 2
    resumed = hr.Loader(images, 4, transform=[resize, crop])
    resumed.load_state_dict(loader.state_dict())
    assert next(iter(resumed))["image"].shape[1:] == (1, 32, 32)


def test_compose_is_a_list(images):
    steps = [T.RandomResizedCrop(9), np.flipud, T.ColorJitter(0.4)]
    composed = T.Compose([steps[0], T.Compose(steps[1:])])
    assert np.array_equal(transformed(images, composed), transformed(images, steps))
