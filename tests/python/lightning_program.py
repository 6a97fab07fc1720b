"""Trains under Lightning, and writes down the rows of each step."""

import json
import sys
from pathlib import Path

import lightning
import torch
from lightning.pytorch.callbacks import ModelCheckpoint
from running import counting

import headrace as hr

FOLDER = Path(sys.argv[1])


class Model(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.zeros(1))
        self.seen = []

    def training_step(self, batch, _):
        self.seen.append(batch["index"].tolist())
        return (self.weight * batch["index"]).sum()

    def validation_step(self, batch, _):
        assert len(batch["index"]) > 0

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 0.1)


def fit(checkpoint=None, **options):
    train, validation = (
        hr.Loader(counting(30), 8, shuffle=shuffle, distributed=True, framework="torch")
        for shuffle in (True, False)
    )
    quiet = {"logger": False, "enable_progress_bar": False, "enable_model_summary": False}
    trainer = lightning.Trainer(
        max_epochs=3,
        accelerator="cpu",
        enable_checkpointing="callbacks" in options,
        **quiet,
        **options,
    )
    model = Model()
    trainer.fit(model, train, validation, ckpt_path=checkpoint)
    return trainer.global_rank, model.seen


def main():
    result = {}
    if sys.argv[2] == "ddp":
        rank, result["unbroken"] = fit(devices=2, strategy="ddp")
    else:
        callbacks = [
            ModelCheckpoint(FOLDER, "step-{step}", save_top_k=-1, every_n_train_steps=1),
            ModelCheckpoint(FOLDER, "epoch-{step}", save_top_k=-1, every_n_epochs=1),
        ]
        rank, result["unbroken"] = fit(callbacks=callbacks)
        saved = [(int(path.stem.split("=")[1]), path) for path in FOLDER.glob("*.ckpt")]
        result["resumed"] = [(steps, fit(path)[1]) for steps, path in saved if steps <= 8]
    (FOLDER / f"{rank}.json").write_text(json.dumps(result))


if __name__ == "__main__":
    main()
