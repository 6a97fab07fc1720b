import os
from pathlib import Path
from typing import Any

import streaming
from torch.utils.data import DataLoader

from . import BATCH_SIZE, Files
from .with_torch import normalized, training_batch


def write_images(path: Path, files: Files) -> None:
    with streaming.MDSWriter(out=str(path), columns={"image": "bytes", "label": "int"}) as writer:
        for name, label in files:
            writer.write({"image": Path(name).read_bytes(), "label": label})


def _collate(samples: list[Any]) -> Any:
    return training_batch((sample["image"], sample["label"]) for sample in samples)


def stream(url: str, workers: int) -> Any:
    os.environ["S3_ENDPOINT_URL"] = os.environ["AWS_ENDPOINT_URL"]
    streaming.base.util.clean_stale_shared_memory()
    dataset = streaming.StreamingDataset(
        remote=url, local=os.environ["HEADRACE_CACHE"], shuffle=True, batch_size=BATCH_SIZE
    )
    return normalized(DataLoader(dataset, BATCH_SIZE, num_workers=workers, collate_fn=_collate))
