"""Trains ResNet-18 on a folder of class folders, and goes on from its checkpoint if there is one.

torchrun --nproc-per-node=8 resnet.py imagenet/train

It may be started again with other ranks or another batch size, even in the middle of an epoch.
"""

import argparse
import os
from pathlib import Path

import torch
import torch.distributed as dist
from torchvision.models import resnet18

import headrace as hr
from headrace import transforms as T


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="Trains ResNet-18 under torchrun.")
    parser.add_argument("folder")
    parser.add_argument("--batch-size", type=int, default=128, help="on each rank")
    parser.add_argument("--epochs", type=int, default=90)
    parser.add_argument("--size", type=int, default=224)
    parser.add_argument("--checkpoint", type=Path, default=Path("resnet.pt"))
    parser.add_argument("--save-every", type=int, default=1000, help="steps")
    parser.add_argument("--stop-after", type=int, help="steps of this run")
    return parser.parse_args()


def train(arguments: argparse.Namespace, device: torch.device) -> None:
    dataset = hr.open(arguments.folder)
    loader = hr.Loader(
        dataset,
        arguments.batch_size,
        shuffle=True,
        distributed=True,
        transform=[
            T.RandomResizedCrop(arguments.size),
            T.RandomHorizontalFlip(),
            T.Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225)),
        ],
        as_tuple=("image", "label"),
        framework="torch",
        device=device,
    )
    torch.manual_seed(0)
    model = resnet18(num_classes=len(dataset.classes)).to(device)
    optimizer = torch.optim.SGD(model.parameters(), 0.1, momentum=0.9, weight_decay=1e-4)
    parts = {"model": model, "optimizer": optimizer, "loader": loader}
    if arguments.checkpoint.exists():
        for name, state in torch.load(arguments.checkpoint, map_location=device).items():
            parts[name].load_state_dict(state)

    def save() -> None:
        if dist.get_rank() == 0:  # One rank's loader state serves all.
            draft = arguments.checkpoint.with_suffix(".draft")
            torch.save({name: part.state_dict() for name, part in parts.items()}, draft)
            draft.replace(arguments.checkpoint)

    parallel = torch.nn.parallel.DistributedDataParallel(model)
    steps = 0
    for epoch in range(loader.epoch, arguments.epochs):
        optimizer.param_groups[0]["lr"] = 0.1 ** (1 + epoch // 30)
        for images, labels in loader:
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(parallel(images), labels).backward()
            optimizer.step()
            steps += 1
            if steps % arguments.save_every == 0 or steps == arguments.stop_after:
                save()
            if steps == arguments.stop_after:
                return
        save()
        if dist.get_rank() == 0:
            print(f"epoch {epoch}\n{loader.report()}")


def main() -> None:
    device = torch.device("cpu")
    if torch.cuda.is_available():
        device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
        torch.cuda.set_device(device)
    dist.init_process_group("nccl" if device.type == "cuda" else "gloo")
    train(parse_arguments(), device)
    dist.barrier()
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
