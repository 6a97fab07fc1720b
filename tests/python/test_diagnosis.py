"""Each test plants a bottleneck that is far larger than the rest, and looks at the verdict."""

import json
import os
import time

import numpy as np
import pytest
import torch
from pictures import picture

import headrace as hr
from headrace import transforms as T

CROP = [T.RandomResizedCrop(16)]


def after_epoch(dataset, batch_size=5, model=0, **options):
    loader = hr.Loader(dataset, batch_size, **options)
    for _ in loader:
        if model:
            time.sleep(model)
    return loader


def test_a_slow_model(images):
    loader = after_epoch(images, model=0.05, transform=CROP)
    assert loader.stats()["bound_by"] == "model"
    assert loader.report().startswith("Bound by the model")


def test_slow_storage(tmp_path):
    picture(16, 16).save(tmp_path / "a.jpg")
    os.truncate(tmp_path / "a.jpg", 40_000_000)  # Long to read, and short to decode.
    loader = after_epoch(hr.open(tmp_path).take([0] * 20), transform=CROP)
    assert loader.stats()["bound_by"] == "storage"
    assert 'cache="memory"' in loader.report()


def test_slow_decoding(tmp_path):
    picture(700, 700).save(tmp_path / "a.png")
    loader = after_epoch(hr.open(tmp_path).take([0] * 20), transform=[T.CenterCrop(8)])
    assert loader.stats()["bound_by"] == "decoding"
    assert 'cache="memory"' in loader.report()


def test_a_slow_native_transform(tmp_path):
    picture(16, 16).save(tmp_path / "a.jpg")
    transform = [T.Resize(2000, "bicubic"), T.Resize(8)]
    loader = after_epoch(hr.open(tmp_path).take([0] * 20), transform=transform)
    assert loader.stats()["bound_by"] == "transform"
    assert loader.report().startswith("Bound by the transform Resize")


@pytest.mark.parametrize("workers", [0, 2])
def test_a_slow_callable_is_named(images, workers):
    def blur(image):
        time.sleep(0.01)
        return image

    loader = after_epoch(images, transform=[*CROP, np.flipud, blur], workers=workers)
    assert loader.stats()["bound_by"] == "blur"
    assert loader.stats()["python"]["blur"] >= 0.3
    assert "Python code blur" in loader.report()


def test_a_slow_python_data_set_is_named():
    class Sleepy(list):
        def __getitem__(self, row):
            time.sleep(0.005)
            return row

    loader = after_epoch(hr.from_python(Sleepy(range(30))))
    assert loader.stats()["bound_by"] == "Sleepy.__getitem__"


def test_a_slow_copy_to_the_device(images, monkeypatch):
    monkeypatch.setattr(torch.Tensor, "to", lambda tensor, _: time.sleep(0.03) or tensor)
    loader = after_epoch(images, transform=CROP, framework="torch", device="cpu")
    assert loader.stats()["bound_by"] == "device"
    assert "uint8" in loader.report()


def test_stats_add_up(images):
    fresh = hr.Loader(images, 8)
    assert (fresh.stats()["bound_by"], fresh.report()) == (None, "No batch has been delivered yet.")
    start = time.monotonic()
    loader = after_epoch(images, 8, model=0.01, transform=CROP)
    elapsed = time.monotonic() - start
    stats = json.loads(json.dumps(loader.stats()))
    assert (stats["batches"], stats["samples"]) == (4, 30)
    assert 0.04 <= stats["loop"]["model"] <= stats["seconds"] <= elapsed
    assert min(*stats["stages"].values(), *stats["startup"].values()) > 0
    assert [(each["step"], each["size"]) for each in stats["timeline"]] == list(
        enumerate([8, 8, 8, 6])
    )
    for each in stats["timeline"]:
        assert 0 < each["started"] < each["ready"] <= each["received"] <= each["delivered"]


def test_the_trace_has_complete_events_that_never_overlap_on_a_track(images, tmp_path):
    after_epoch(images, 2, model=0.001, transform=CROP).save_trace(tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    spans = [event for event in events if event["ph"] == "X"]
    assert {"waiting", "model", "device", "batch 14"} <= {span["name"] for span in spans}
    for track in (event["tid"] for event in events if event["name"] == "thread_name"):
        times = [(span["ts"], span["ts"] + span["dur"]) for span in spans if span["tid"] == track]
        flat = [moment for pair in times for moment in pair]
        assert flat == sorted(flat) != []
