"""Trains beside Accelerate, with a checkpoint in the middle of the epoch."""

import itertools
import json
import sys
from pathlib import Path

import torch
from accelerate import Accelerator
from running import counting

import headrace as hr


def main():
    folder = Path(sys.argv[1])
    accelerator = Accelerator(cpu=True)
    loader = hr.Loader(counting(45), 4, shuffle=True, distributed=True, framework="torch")
    model = torch.nn.Linear(1, 1)
    model, optimizer, loader = accelerator.prepare(
        model, torch.optim.SGD(model.parameters(), 0.01), loader
    )
    accelerator.register_for_checkpointing(loader)

    def train(steps):
        seen = []
        for batch in itertools.islice(loader, steps):
            accelerator.backward(model(batch["index"][:, None].float()).mean())
            optimizer.step()
            seen += batch["index"].tolist()
        return seen

    head = train(2)
    accelerator.save_state(folder / "checkpoint")
    accelerator.wait_for_everyone()
    train(3)
    accelerator.load_state(folder / "checkpoint")
    result = {"head": head, "rest": train(None)}
    (folder / f"{accelerator.process_index}.json").write_text(json.dumps(result))
    accelerator.end_training()


if __name__ == "__main__":
    main()
