"""Times the native format beside other stores, each in a process of its own."""

import json
import tempfile
from pathlib import Path
from typing import Any

import image_data
from harness import parse_options, python_of, run_script

PEERS = [
    (name, "stores", {}) for name in ("deeplake", "lance", "litdata", "squirrel", "webdataset")
]
OURS = ("headrace", None, {})
# For each work: its data, and each store's module, environment and setting.
WORKS: dict[str, tuple[str, list[tuple[str, str | None, dict[str, Any]]]]] = {
    "arrays": (
        "photos",
        [
            ("plain", None, {}),
            OURS,
            *PEERS,
            *(("tensorstore", "stores", {"driver": name}) for name in ("zarr3", "n5")),
            ("ffcv", "ffcv", {}),
        ],
    ),
    "photos": (
        "photos",
        [OURS, ("headrace", None, {"seek_points": False}), *PEERS, ("ffcv", "ffcv", {})],
    ),
    "small": ("small", [OURS, *PEERS, ("ffcv", "ffcv", {"quality": 75})]),
}


def main() -> None:
    options = parse_options(__doc__, WORKS)
    for work in options.works:
        data, stores = WORKS[work]
        source = image_data.make(data, options.data, options.photos)
        print(f"\n{work}", flush=True)
        for module, environment, setting in stores:
            if options.only and module not in options.only:
                continue
            python = python_of(environment, options)
            with tempfile.TemporaryDirectory(dir=options.data) as folder:
                arguments = [module, work, source, f"{folder}/out", json.dumps(setting)]
                figures = run_script(Path(python), "measure_store.py", arguments, options.data)
            listed = "  ".join(f"{value:9,.0f} {name}" for name, value in figures.items())
            print(f"  {module:12}{listed}  {setting or ''}", flush=True)


if __name__ == "__main__":
    main()
