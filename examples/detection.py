"""Trains a Faster R-CNN on a COCO file. Images stay of unequal size, and there is no collate code.

python examples/detection.py coco/annotations/instances_train2017.json
"""

import argparse

import torch
from torchvision.models.detection import fasterrcnn_mobilenet_v3_large_320_fpn

import headrace as hr
from headrace import transforms as T


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("annotations")
    parser.add_argument("--epochs", type=int, default=26)
    parser.add_argument("--batch-size", type=int, default=4)
    parser.add_argument("--size", type=int, default=320, help="the shorter side, in the model")
    options = parser.parse_args()

    device = "cuda" if torch.cuda.is_available() else "cpu"
    dataset = hr.open(options.annotations)
    loader = hr.Loader(
        dataset,
        options.batch_size,
        shuffle=True,
        transform=[
            T.RandomPhotometricDistort(),
            T.RandomIoUCrop(),
            T.RandomHorizontalFlip(),
            T.SanitizeBoundingBoxes(),
            T.ToFloat(),
        ],
        stack_images=False,
        as_tuple=("image", "boxes", "labels"),
        framework="torch",
        device=device,
    )
    torch.manual_seed(0)
    classes = 1 + max(labels.max(initial=0) for labels in dataset["labels"])
    model = fasterrcnn_mobilenet_v3_large_320_fpn(
        weights_backbone=None, num_classes=int(classes), min_size=options.size
    ).to(device)
    optimizer = torch.optim.AdamW(model.parameters(), 3e-4)

    for epoch in range(options.epochs):
        total = 0.0
        for images, boxes, labels in loader:
            targets = [{"boxes": b, "labels": c} for b, c in zip(boxes, labels, strict=True)]
            loss = sum(model(images, targets).values())
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            total += loss.item()
        print(f"epoch {epoch}: loss {total / len(loader):.3f}")
    print(loader.report())


if __name__ == "__main__":
    main()
