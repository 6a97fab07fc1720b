import os
from functools import partial
from pathlib import Path
from typing import Any

import streaming
from torch.utils.data import DataLoader
from works import Work

from . import Files
from .with_torch import collate_dicts, normalized


def write_images(path: Path, files: Files) -> None:
    with streaming.MDSWriter(out=str(path), columns={"image": "bytes", "label": "int"}) as writer:
        for name, label in files:
            writer.write({"image": Path(name).read_bytes(), "label": label})


def stream(url: str, work: Work, workers: int) -> Any:
    os.environ["S3_ENDPOINT_URL"] = os.environ["AWS_ENDPOINT_URL"]
    streaming.base.util.clean_stale_shared_memory()
    dataset = streaming.StreamingDataset(
        remote=url, local=os.environ["HEADRACE_CACHE"], shuffle=True, batch_size=work.batch_size
    )
    return normalized(
        work,
        DataLoader(
            dataset, work.batch_size, num_workers=workers, collate_fn=partial(collate_dicts, work)
        ),
    )
