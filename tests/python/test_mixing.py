import numpy as np
import pytest
import torch
from running import digests
from scipy import stats
from torchvision.transforms import v2

import headrace as hr
from headrace import transforms as T


def labelled(count, size=(21, 67)):
    images = np.random.default_rng(0).integers(0, 256, (count, *size, 3), np.uint8)
    return hr.from_arrays(image=images, label=np.arange(count) % 5)


@pytest.mark.parametrize("layout", ["NCHW", "NHWC", "channels_last"])
@pytest.mark.parametrize(
    ("dtype", "tolerance"), [("float32", 1e-6), ("float16", 1e-3), ("bfloat16", 8e-3), (None, 0.51)]
)
@pytest.mark.parametrize("name", ["MixUp", "CutMix"])
def test_with_what_it_drew_each_is_torchvisions(name, dtype, tolerance, layout):
    options = {"transform": [T.ToFloat(dtype)] if dtype else [], "framework": "torch"}
    mixed = hr.Loader(
        labelled(23), 5, batch_transform=getattr(T, name)(num_classes=5), layout=layout, **options
    )
    for ours, plain in zip(mixed, hr.Loader(labelled(23), 5, **options), strict=True):
        images = (ours["image"].permute(0, 3, 1, 2) if layout == "NHWC" else ours["image"]).float()
        share = ours["label"][0, 0].item()
        y, x = torch.nonzero((images != plain["image"]).any(0).any(0), as_tuple=True)
        box = (x.min(), y.min(), x.max() + 1, y.max() + 1) if len(x) else (0, 0, 0, 0)
        reference = getattr(v2, name)(num_classes=5)
        reference.make_params = lambda _, s=share, b=box: {"lam": s, "lam_adjusted": s, "box": b}
        expected = reference(plain["image"].float(), plain["label"])
        assert (images - expected[0]).abs().max() <= tolerance
        assert torch.allclose(ours["label"], expected[1], atol=1e-6)
        if name == "CutMix":
            assert share == pytest.approx(1 - len(x) / (21 * 67), abs=1e-6)


@pytest.mark.parametrize(("name", "alpha"), [("MixUp", 0.2), ("MixUp", 4.0), ("CutMix", 1.0)])
def test_shares_are_distributed_as_torchvisions(name, alpha):
    dataset = labelled(2).take([0, 1] * 2000)
    loader = hr.Loader(dataset, 2, batch_transform=getattr(T, name)(alpha, 2))
    torch.manual_seed(0)
    reference = getattr(v2, name)(alpha=alpha, num_classes=2)
    draws = [reference.make_params([torch.empty(2, 3, 21, 67)]) for _ in range(2000)]
    expected = np.float32([draw.get("lam", draw.get("lam_adjusted")) for draw in draws])
    ours = np.array([batch["label"][0, 0] for batch in loader])
    assert stats.ks_2samp(ours.round(4), expected.round(4)).pvalue > 1e-3


@pytest.mark.parametrize("layout", ["NCHW", "NHWC", "channels_last"])
def test_mixing_is_the_same_after_python_code_in_workers_and_on_resume(images, layout):
    choice = T.RandomChoice([T.MixUp(0.2), T.CutMix()])

    def make(*steps, **options):
        transform = [T.RandomResizedCrop(16), T.ToFloat()]
        return hr.Loader(
            images,
            4,
            shuffle=True,
            transform=transform,
            batch_transform=steps,
            layout=layout,
            **options,
        )

    expected = digests(make([], T.ByEpoch({0: []}), choice, threads=1))
    assert digests(make(dict, choice)) == digests(make(dict, choice, workers=2)) == expected
    first, resumed = make(T.ByEpoch({0: []}), choice), make(dict, choice)
    assert next(iter(first))["label"].shape == (4, len(images.classes))
    resumed.load_state_dict(first.state_dict())
    assert digests(resumed) == expected[1:]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"batch_transform": T.MixUp()}, "MixUp: it needs num_classes"),
        ({"batch_transform": T.CutMix(label="y")}, "CutMix: the batch has no column 'y'"),
        ({"batch_transform": T.MixUp(1, 5), "stack_images": False}, "MixUp: .*images of one size"),
        ({"batch_transform": T.RandomErasing()}, "RandomErasing works on samples"),
    ],
)
def test_what_cannot_be_mixed_fails_when_the_loader_is_made(options, message):
    with pytest.raises(hr.Error, match=message):
        hr.Loader(labelled(4), 2, **options)


def test_a_label_past_num_classes_is_an_error():
    with pytest.raises(hr.Error, match="MixUp: 'label' has the class 3, but there are 3"):
        list(hr.Loader(labelled(5), 5, batch_transform=T.MixUp(1, 3)))
