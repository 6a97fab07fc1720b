"""Times training from a loader beside the same loop on one replayed batch, and loaders alone."""

import argparse
import itertools
import os
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import image_data
import torch
import torchvision
from contestants import pytorch
from torch.nn import functional
from torchvision.transforms import v2
from works import MEAN, STD, Work, image_files

import headrace as hr
from headrace import transforms as T


class Clip(torch.nn.Module):
    """ViT-B/32 and its text encoder. The captions are made from the labels."""

    def __init__(self) -> None:
        super().__init__()
        self.image = torchvision.models.vit_b_32(num_classes=512)
        self.words = torch.nn.Embedding(49_408, 512)
        layer = torch.nn.TransformerEncoderLayer(512, 8, 2048, batch_first=True)
        self.text = torch.nn.TransformerEncoder(layer, 12)

    def forward(self, images: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        texts = self.text(self.words(labels[:, None].expand(-1, 77)))[:, -1]
        scores = 14 * functional.normalize(self.image(images)) @ functional.normalize(texts).T
        own = torch.arange(len(labels), device=labels.device)
        return functional.cross_entropy(scores, own) + functional.cross_entropy(scores.T, own)


def trainer(name: str, device: str) -> Callable[..., None]:
    model = Clip() if name == "clip" else torchvision.models.get_model(name)
    model.to(device, memory_format=torch.channels_last)
    optimizer = torch.optim.SGD(model.parameters(), 1e-3, momentum=0.9)

    def step(images: torch.Tensor, labels: torch.Tensor) -> None:
        with torch.autocast(device, torch.bfloat16, enabled=device == "cuda"):
            loss = (
                model(images, labels)
                if name == "clip"
                else functional.cross_entropy(model(images), labels)
            )
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()

    return step


def rate(batches: Iterable[Any], step: Callable[..., Any], options: argparse.Namespace) -> float:
    """Images a second, after a fifth as many steps to warm up."""
    batches, times = iter(batches), []
    for count in (options.steps // 5 + 1, options.steps):
        for images, labels in itertools.islice(batches, count):
            step(images, labels)
        torch.get_device_module(options.device).synchronize()
        times.append(time.perf_counter())
    return options.steps * options.batch_size / (times[1] - times[0])


def with_nvjpeg(folder: Path, options: argparse.Namespace) -> Iterator[Any]:
    """Decoding alone, from bytes in memory: the most that a loader on nvJPEG could give."""
    files = [
        torchvision.io.read_file(path) for path, _ in image_files(folder)[: options.batch_size]
    ]
    while True:
        yield (
            torchvision.io.decode_jpeg(files, torchvision.io.ImageReadMode.RGB, options.device),
            None,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=Path, required=True, help="a flat folder of JPEGs")
    parser.add_argument("--data", type=Path, required=True, help="where to keep generated data")
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--batch-size", type=int, default=256)
    parser.add_argument("--steps", type=int, default=100)
    options = parser.parse_args()
    torch.backends.cudnn.benchmark = True
    folder = image_data.make("photos", options.data, options.photos)
    loader = hr.Loader(
        hr.open(folder),
        options.batch_size,
        epoch_size=2 * options.batch_size * options.steps + options.batch_size,
        transform=[T.RandomResizedCrop(224), T.RandomHorizontalFlip(), T.Normalize(MEAN, STD)],
        as_tuple=("image", "label"),
        layout="channels_last",
        framework="torch",
        device=options.device,
    )
    for name in ("resnet18", "resnet50", "clip"):
        step = trainer(name, options.device)
        replayed = rate(itertools.repeat(next(iter(loader))), step, options)
        fed = rate(loader, step, options)
        print(f"{name}: {fed:,.0f} images/s, {fed / replayed:.1%} of a replayed batch", flush=True)

    files = pytorch.Files(Work("photos", "train", 224), folder, "torchvision")
    theirs = torch.utils.data.DataLoader(
        files,
        options.batch_size,
        sampler=torch.utils.data.RandomSampler(files, True, 10**6),
        num_workers=len(os.sched_getaffinity(0)),
        pin_memory=options.device == "cuda",
    )
    finish = v2.Compose([v2.ToDtype(torch.float32, True), v2.Normalize(MEAN, STD)])
    alone = {
        "Headrace": loader,
        "PyTorch": ((finish(x.to(options.device, non_blocking=True)), y) for x, y in theirs),
        "nvJPEG": with_nvjpeg(folder, options),
    }
    for name, batches in alone.items():
        print(
            f"{name} alone: {rate(batches, lambda *batch: None, options):,.0f} images/s", flush=True
        )


if __name__ == "__main__":
    main()
