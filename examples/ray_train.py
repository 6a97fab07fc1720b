"""Trains a ResNet-18 under Ray Train. Each worker opens the data and loads its own share.

python examples/ray_train.py s3://bucket/imagenet/train --workers 16 --gpu
"""

import argparse
from typing import Any

import ray.train
import ray.train.torch
import torch
import torchvision

import headrace as hr
from headrace import transforms as T


def train(options: dict[str, Any]) -> None:
    dataset = hr.open(options["data"])
    loader = hr.Loader(
        dataset,
        options["batch_size"],
        shuffle=True,
        distributed=True,  # Ray Train has set up torch.distributed.
        transform=[
            T.RandomResizedCrop(options["size"]),
            T.RandomHorizontalFlip(),
            T.Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225)),
        ],
        as_tuple=("image", "label"),
        framework="torch",
        device=ray.train.torch.get_device(),
    )
    model = ray.train.torch.prepare_model(
        torchvision.models.resnet18(num_classes=len(dataset.schema["label"].names))
    )
    optimizer = torch.optim.SGD(model.parameters(), 0.01, momentum=0.9)
    for epoch in range(options["epochs"]):
        seen = torch.zeros((), dtype=torch.int64, device=ray.train.torch.get_device())
        for images, labels in loader:
            loss = torch.nn.functional.cross_entropy(model(images), labels)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            seen += len(labels)
        torch.distributed.all_reduce(seen)
        ray.train.report({"loss": loss.item()})
        if ray.train.get_context().get_world_rank() == 0:
            print(f"epoch {epoch}: {seen.item()} images, loss {loss.item():.3f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="a path that every node reaches")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--gpu", action="store_true")
    parser.add_argument("--epochs", type=int, default=90)
    parser.add_argument("--batch-size", type=int, default=128)
    parser.add_argument("--size", type=int, default=224)
    parser.add_argument("--results", help="where Ray keeps the run's records")
    options = parser.parse_args()
    ray.train.torch.TorchTrainer(
        train,
        train_loop_config=vars(options),
        scaling_config=ray.train.ScalingConfig(num_workers=options.workers, use_gpu=options.gpu),
        run_config=ray.train.RunConfig(storage_path=options.results),
    ).fit()


if __name__ == "__main__":
    main()
