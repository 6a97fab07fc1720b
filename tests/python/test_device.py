"""The hand-off to an accelerator: on a GPU if there is one, and always through stand-ins."""

import concurrent.futures
import contextlib
import os
import threading
import time

import numpy as np
import pytest
import torch
from running import digests

import headrace as hr
from headrace import _links
from headrace import transforms as T

CROP = [T.RandomResizedCrop(64), T.RandomHorizontalFlip()]
NORMALIZE = T.Normalize((0.4, 0.5, 0.6), (0.2, 0.3, 0.25))
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")


class LateLink:
    """Its stream starts each step late, so a buffer that is reused too early shows."""

    def __init__(self):
        self.cores = {min(os.sched_getaffinity(0)), 10**4}
        self.stream = concurrent.futures.ThreadPoolExecutor(1)
        self.pinned, self.sent, self.affinities = [], [], set()

    def allocate(self, size):
        self.affinities.add(frozenset(os.sched_getaffinity(0)))
        self.pinned.append(torch.empty(size, dtype=torch.uint8).numpy())
        return self.pinned[-1]

    def sending(self):
        return contextlib.nullcontext()

    def send(self, array):
        self.sent.append((array.dtype, any(np.shares_memory(array, each) for each in self.pinned)))
        result = torch.from_numpy(np.zeros_like(array))
        # As a GPU does, it keeps the address and not the owner.
        address = {**array.__array_interface__}
        bare = type("Bare", (), {"__array_interface__": address})
        source = np.asarray(bare()) if array.nbytes > 10_000 else array
        self.stream.submit(lambda: (time.sleep(0.002), np.copyto(result.numpy(), source)))
        return result

    def scale(self, tensor, gain, bias, dtype):
        result = torch.zeros_like(tensor, dtype=getattr(torch, dtype))
        self.stream.submit(
            lambda: result.copy_(_links.TorchLink.scale(self, tensor, gain, bias, dtype))
        )
        return result

    _torch = torch

    def fence(self, tensors):
        return self.stream.submit(int)

    def finish(self, fence):
        fence.result()

    def receive(self, tensors, fence):
        fence.result()


@pytest.fixture
def link(monkeypatch):
    made = LateLink()
    monkeypatch.setattr(_links, "link_to", lambda framework, device: made if device else None)
    return made


def contents(loader):
    def leaves(value):
        if isinstance(value, list):
            return [leaf for item in value for leaf in leaves(item)]
        return [value.cpu().float().numpy(), str(value.dtype), value.stride()]

    return digests(leaves(list(batch)) for _ in range(2) for batch in loader)


CASES = [
    {"transform": [*CROP, NORMALIZE]},
    {
        "transform": [*CROP, T.ToFloat(), T.Normalize(0.5, 0.3, "bfloat16")],
        "layout": "channels_last",
    },
    {"transform": [*CROP, T.Normalize(0.5, 0.3, "float16")], "layout": "NHWC"},
    {"transform": [NORMALIZE], "stack_images": False},
    {"transform": [T.Views([CROP, CROP]), NORMALIZE]},
    {"transform": [*CROP, np.flipud, NORMALIZE], "workers": 2},
    {"transform": [*CROP, NORMALIZE, T.RandomErasing()], "batch_transform": T.MixUp()},
]


def pair(images, device, **options):
    options = {"shuffle": True, "framework": "torch", "as_tuple": ("image", "label"), **options}
    return hr.Loader(images, 4, device=device, **options), hr.Loader(images, 4, **options)


@pytest.mark.parametrize("options", CASES)
def test_batches_arrive_whole_in_order_and_with_the_bits_of_the_cpu(images, link, options):
    sent, plain = pair(images, "cpu", **options)
    assert contents(sent) == contents(plain)
    assert (np.dtype(np.uint8) in dict(link.sent)) == ("batch_transform" not in options)


def test_images_are_built_in_lent_memory_near_the_device_and_it_is_reused(images, link):
    before = os.sched_getaffinity(0)
    loader, _ = pair(hr.concat([images] * 40), "cpu", transform=[*CROP, NORMALIZE], memory="200KB")
    assert sum(1 for _ in loader) == 300
    assert {pinned for dtype, pinned in link.sent if dtype == np.uint8} == {True}
    assert len(link.pinned) < 20
    assert link.affinities == {frozenset({min(before)})}
    assert os.sched_getaffinity(0) == before
    assert "made floats on the device" in loader.explain()


def test_what_is_sent_ahead_does_not_count_as_delivered(images, link):
    sent, _ = pair(images, "cpu", transform=CROP)
    for _ in zip(range(3), sent, strict=False):
        time.sleep(0.05)
    assert len(link.sent) > 2 * 3
    assert sent.state_dict()["position"] == 12
    assert not any(each.name == "headrace-device" for each in threading.enumerate())


def test_a_bad_sample_arrives_after_the_batches_before_it(link):
    pixels = [np.zeros((side, side, 3), np.uint8) for side in (9, 9, 9, 9, 2)]
    loader = hr.Loader(
        hr.from_arrays(image=pixels), 2, transform=T.RandomCrop(4), framework="torch", device="cpu"
    )
    sizes = []
    with pytest.raises(hr.SampleError, match="too small"):
        sizes.extend(len(batch["image"]) for batch in loader)
    assert sizes == [2, 2]


def test_jax_takes_the_same_way(images, monkeypatch):
    options = {"transform": [*CROP, NORMALIZE], "framework": "jax", "as_tuple": ("image", "label")}
    plain = digests(hr.Loader(images, 4, **options))
    monkeypatch.setattr(_links, "link_to", lambda framework, device: _links.JaxLink(device))
    assert digests(hr.Loader(images, 4, device="cpu", **options)) == plain


def test_the_cores_near_a_device_come_from_its_entry(tmp_path):
    (tmp_path / "0000:3b:00.0").mkdir()
    (tmp_path / "0000:3b:00.0/local_cpulist").write_text("0-2,7,48-49\n")
    assert _links.cores_near("0000:3b:00.0", tmp_path) == {0, 1, 2, 7, 48, 49}
    assert _links.cores_near("0000:00:00.0", tmp_path) == set()


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
@pytest.mark.parametrize("framework", ["torch", "jax"])
def test_without_a_gpu_cuda_is_a_clear_error(images, framework):
    with pytest.raises(hr.Error, match="cannot use device='cuda'"):
        hr.Loader(images, 4, framework=framework, device="cuda")


@needs_gpu
@pytest.mark.parametrize("options", CASES)
def test_a_gpu_gets_the_bits_of_the_cpu(images, options):
    sent, plain = pair(images, "cuda", **options)
    assert contents(sent) == contents(plain)


@needs_gpu
def test_a_busy_stream_of_the_users_own_sees_each_batch_whole(images):
    sent, plain = pair(hr.concat([images] * 20), "cuda", transform=[*CROP, NORMALIZE])
    with torch.cuda.stream(torch.cuda.Stream()):
        late = [(torch.cuda._sleep(10**7), pixels.clone())[1] for pixels, _ in sent]
        assert all(torch.equal(a.cpu(), b) for a, (b, _) in zip(late, plain, strict=True))
