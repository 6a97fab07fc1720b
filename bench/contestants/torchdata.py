import os
from pathlib import Path

import torch
from torch.utils.data import BatchSampler, RandomSampler
from torchdata import nodes
from works import Work

from . import Epochs, torchvision_recipes
from .pytorch import Files


def prepare(work: Work, folder: Path, method: str) -> Epochs:
    torch.set_num_threads(1)
    files = Files(work, folder, "torchvision")
    rows = nodes.SamplerWrapper(BatchSampler(RandomSampler(files), work.batch_size, drop_last=True))
    batches = nodes.ParallelMapper(
        rows,
        lambda some: torchvision_recipes.collate([files[row] for row in some]),
        num_workers=len(os.sched_getaffinity(0)),
        method=method,
        multiprocessing_context="fork",
    )
    return torchvision_recipes.normalizing(work, nodes.Loader(batches))
