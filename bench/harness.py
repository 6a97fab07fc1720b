"""Starts the programs that measure, each in a process of its own, and compares their figures."""

import argparse
import fcntl
import itertools
import json
import os
import socket
import struct
import subprocess
import sys
import tempfile
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

TIMEOUT_SECONDS = 600
OFFLINE = ["unshare", "--map-root-user", "--net", "env", "HEADRACE_BENCH_OFFLINE=1"]
QUIET = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "NO_ALBUMENTATIONS_UPDATE": "1",
    "LITDATA_DISABLE_VERSION_CHECK": "1",
    "OTEL_SDK_DISABLED": "true",
    "SENTRY_DSN": "",
    "DO_NOT_TRACK": "1",
    "HF_HUB_OFFLINE": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "PYTHONWARNINGS": "ignore",
}


class Contestant(NamedTuple):
    name: str
    module: str
    environment: str | None  # None for this interpreter.
    choices: dict[str, list[Any]]  # Every combination is tried, and the fastest counts.


def is_offline() -> bool:
    return "HEADRACE_BENCH_OFFLINE" in os.environ


def stay_on_loopback() -> None:
    """Starts the program anew in a network of its own, which its servers and clients share."""
    if not is_offline():
        os.execvp(OFFLINE[0], [*OFFLINE, sys.executable, *sys.argv])
    set_flags, up = 0x8914, 0x1
    with socket.socket() as handle:
        fcntl.ioctl(handle, set_flags, struct.pack("16sH22x", b"lo", up))


def run_script(
    python: Path, script: str, arguments: list[Any], scratch: Path, seconds: int = TIMEOUT_SECONDS
) -> Any:
    """With an empty cache, and no network, since Deep Lake's telemetry has no documented switch."""
    command = ["timeout", str(seconds), *([] if is_offline() else OFFLINE), python]
    with tempfile.TemporaryDirectory(dir=scratch) as cache:
        environment = {**os.environ, **QUIET, "HEADRACE_CACHE": cache, "HF_HOME": cache}
        if arguments[0] == "spdl":  # Its wheel does not look for FFmpeg in the environment.
            environment["LD_LIBRARY_PATH"] = str(python.parents[1] / "lib")
        done = subprocess.run(
            [*command, Path(__file__).with_name(script), *arguments],
            env=environment,
            capture_output=True,
            text=True,
        )
    if done.returncode != 0:
        sys.exit(f"{arguments} failed:\n{done.stderr[-3000:]}")
    return json.loads(done.stdout.splitlines()[-1])


def python_of(environment: str | None, options: argparse.Namespace) -> Path:
    """That of a peer's environment, or this one."""
    return options.peers / environment / "bin/python" if environment else Path(sys.executable)


def measure(python: Path, module: str, work: str, folder: Path, setting: Any) -> dict[str, Any]:
    arguments = [module, work, folder, json.dumps(setting)]
    return {**run_script(python, "measure.py", arguments, folder.parent), "setting": setting}


def parse_options(
    description: str | None, works: Collection[str], **axes: list[int]
) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--photos", type=Path, required=True, help="a flat folder of JPEGs")
    parser.add_argument("--peers", type=Path, required=True, help="made by install_peers.sh")
    parser.add_argument("--data", type=Path, required=True, help="where to keep generated data")
    parser.add_argument("--coco", type=Path, help="COCO's instances file, beside its images")
    parser.add_argument("--works", nargs="+", choices=works, default=list(works))
    parser.add_argument("--only", nargs="+", metavar="MODULE", help="such as headrace or dali")
    for name, values in axes.items():
        parser.add_argument(f"--{name.replace('_', '-')}", nargs="*", type=int, default=values)
    return parser.parse_args()


def compare(field: list[Contestant], name: str, folder: Path, options: argparse.Namespace) -> None:
    results = {}
    for each in field:
        if options.only and each.module not in options.only:
            continue
        python = python_of(each.environment, options)
        settings = [
            dict(zip(each.choices, values, strict=True))
            for values in itertools.product(*each.choices.values())
        ]
        runs = [measure(python, each.module, name, folder, setting) for setting in settings]
        best = results[each.name] = max(runs, key=lambda run: run["steady"])
        print(
            f"  {each.name:20}{best['steady']:12,.0f}{best['first']:12,.0f}"
            f"{best['start-up']:8.2f} s  {best['setting']}",
            flush=True,
        )
    ours = results.get("Headrace")
    peers = {k: v for k, v in results.items() if "Headrace" not in k and "raw" not in k}
    if ours and peers:
        rival = max(peers, key=lambda key: peers[key]["steady"])
        ratios = [ours[key] / peers[rival]["steady"] for key in ("steady", "first")]
        print(f"  {ratios[0]:.1f}x {rival}; our first epoch is {ratios[1]:.1f}x its later ones")
