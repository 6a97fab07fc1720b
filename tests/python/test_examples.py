import gzip
import json
import re
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from pictures import picture
from running import torchrun
from writers import idx_bytes

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


@pytest.fixture
def example(monkeypatch, capsys):
    """Runs one in this process, which has imported PyTorch already, and returns its output."""

    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        torch.manual_seed(0)
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return capsys.readouterr().out

    return run


def accuracy_in(output):
    return float(re.findall(r"accuracy ([\d.]+)%", output)[-1])


def test_mnist_learns_made_up_digits(tmp_path, example):
    labels = np.arange(1500, dtype=np.uint8) % 10
    images = np.zeros((1500, 28, 28), np.uint8)
    for image, label in zip(images, labels, strict=True):
        image[6:22, 5 : 7 + 2 * label] = 255
    (tmp_path / "images.gz").write_bytes(gzip.compress(idx_bytes(images)))
    (tmp_path / "labels").write_bytes(idx_bytes(labels))
    assert (
        accuracy_in(example("mnist.py", tmp_path / "images.gz", tmp_path / "labels", "--epochs", 4))
        > 60
    )


def test_mnist_learns_real_digits(real_data, example):
    images, labels = (next((real_data / "mnist").glob(f"*{n}*.gz")) for n in ("images", "labels"))
    assert accuracy_in(example("mnist.py", images, labels, "--epochs", 2)) > 90


def test_resnet_resumes_to_the_weights_of_an_unbroken_run(folder, tmp_path):
    def train(name, *options):
        small = ["--size", 32, "--batch-size", 4, "--epochs", 2, "--checkpoint", tmp_path / name]
        torchrun(2, EXAMPLES / "resnet.py", folder, *small, *options)
        return torch.load(tmp_path / name)

    unbroken = train("unbroken")
    assert train("broken", "--stop-after", 3)["loader"]["position"] == 24
    resumed = train("broken")
    assert resumed["loader"] == unbroken["loader"]
    for name, weights in unbroken["model"].items():
        assert torch.equal(resumed["model"][name], weights), name


def test_detection_trains_on_images_of_unequal_size(tmp_path, example):
    images, notes = [], []
    for i in range(4):
        picture(70 + 9 * i, 90 - 7 * i, i).save(tmp_path / f"{i}.jpg")
        images.append({"id": i, "file_name": f"{i}.jpg"})
        notes += [
            {"image_id": i, "category_id": 1 + k, "bbox": [9 * k, 20, 30, 25]} for k in range(i)
        ]
    (tmp_path / "set.json").write_text(json.dumps({"images": images, "annotations": notes}))
    small = ["--epochs", 3, "--size", 64]
    output = example("detection.py", tmp_path / "set.json", *small)
    losses = [float(loss) for loss in re.findall(r"loss ([\d.]+)", output)]
    assert len(losses) == 3
    assert losses[-1] < losses[0]
