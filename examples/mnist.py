"""Trains a small CNN on MNIST.

python mnist.py train-images-idx3-ubyte.gz train-labels-idx1-ubyte.gz
"""

import argparse
from pathlib import Path

import torch
from torch import nn

import headrace as hr
from headrace import transforms as T


def main() -> None:
    parser = argparse.ArgumentParser(description="Trains a small CNN on MNIST.")
    parser.add_argument("images", type=Path)
    parser.add_argument("labels", type=Path)
    parser.add_argument("--epochs", type=int, default=3)
    arguments = parser.parse_args()

    digits = hr.open([arguments.images, arguments.labels], format="idx")
    parts = digits.split(train=0.9, val=0.1, stratify="label")
    normalize = T.Normalize(0.1307, 0.3081)
    form = {"framework": "torch", "as_tuple": ("image", "label")}
    augment = [T.RandomCrop(28, padding=2), normalize]
    train = hr.Loader(parts["train"], 64, shuffle=True, transform=augment, **form)
    validation = hr.Loader(parts["val"], 512, transform=[normalize], **form)

    torch.manual_seed(0)
    model = nn.Sequential(
        *(nn.Conv2d(1, 16, 5), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Conv2d(16, 32, 5), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Flatten(), nn.Linear(32 * 4 * 4, 10)),
    )
    optimizer = torch.optim.Adam(model.parameters(), 3e-3)
    for epoch in range(arguments.epochs):
        for images, labels in train:
            optimizer.zero_grad()
            nn.functional.cross_entropy(model(images), labels).backward()
            optimizer.step()
        with torch.no_grad():
            right = sum((model(images).argmax(1) == labels).sum() for images, labels in validation)
        print(f"epoch {epoch}: accuracy {right / len(parts['val']):.1%}")
    print(train.report())


if __name__ == "__main__":
    main()
