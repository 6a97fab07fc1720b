"""What each rank does in test_under_torchrun."""

import json
import sys
from pathlib import Path

import torch
import torch.distributed as dist
from running import counting, rows

import headrace as hr


def error_of(**options):
    try:
        hr.Loader(counting(97), 8, shuffle=True, **options)
    except hr.Error as error:
        return str(error)
    return ""


def make_loader():
    return hr.Loader(counting(97), 8, shuffle=True, distributed=True, framework="torch")


def main():
    dist.init_process_group("gloo")
    loader = make_loader()
    result = {"epochs": [[], []]}
    for seen in result["epochs"]:
        for batch in loader:
            dist.all_reduce(torch.ones(1))  # It would hang if a rank had a step more.
            seen += batch["index"].tolist()

    batches = iter(loader)
    next(batches)
    state = [loader.state_dict()]
    dist.broadcast_object_list(state)
    resumed = make_loader()
    resumed.load_state_dict(state[0])
    result |= {"unbroken": rows(batches), "resumed": rows(resumed), "undecided": error_of()}
    result["own_seed"] = error_of(distributed=True, seed=dist.get_rank())
    Path(sys.argv[1], f"{dist.get_rank()}.json").write_text(json.dumps(result))
    dist.barrier()
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
