"""Ways to run a loader and look at what it gave."""

import hashlib
import subprocess
import sys
import textwrap

import numpy as np

import headrace as hr


def digests(batches):
    """One for each batch, of all its bytes."""
    result = []
    for batch in batches:
        values = batch.values() if isinstance(batch, dict) else batch
        data = b"".join(np.asarray(value).tobytes() for value in values)
        result.append(hashlib.sha1(data).hexdigest())
    return result


def rows(batches, column="index"):
    return [int(row) for batch in batches for row in batch[column]]


def transformed(dataset, transform, **options):
    """The images of one epoch, each height x width x channels."""
    options = {"layout": "NHWC", "stack_images": False, **options}
    loader = hr.Loader(dataset, 16, transform=transform, **options)
    return [image for batch in loader for image in batch["image"]]


def counting(size):
    return hr.from_arrays(index=np.arange(size))


def python_command(code, *arguments):
    return [sys.executable, "-c", textwrap.dedent(code), *map(str, arguments)]


def run(command, **options):
    """Returns the output of a command that must succeed."""
    done = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, timeout=240, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def torchrun(processes, script, *arguments):
    launch = [sys.executable, "-m", "torch.distributed.run", f"--nproc-per-node={processes}"]
    loopback = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    return run(["env", "GLOO_SOCKET_IFNAME=lo", *launch, *loopback, script, *arguments])


def one(pixels, transform, **options):
    return transformed(hr.from_arrays(image=np.asarray(pixels)[None]), transform, **options)[0]


def copies(pixels, count):
    return hr.from_arrays(image=np.broadcast_to(pixels, (count, *pixels.shape)))
