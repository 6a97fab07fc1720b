"""Times first epochs from MinIO behind a delay, beside the streaming loaders."""

import contextlib
import json
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import delay_proxy
import image_data
from harness import parse_options, python_of, run_script, stay_on_loopback
from works import CORES, image_files

sys.path.append(str(Path(__file__).parents[1] / "tests/python"))
import servers

DELAY = 0.03
WORKERS = [{"workers": count} for count in (CORES, 2 * CORES)]
# Each store's environment, its setting to write with, and those to try for reading.
STORES: dict[str, tuple[str | None, dict[str, Any], list[dict[str, Any]]]] = {
    "headrace": (None, {}, [{}]),
    "webdataset": ("stores", {"shard_bytes": 57e6}, WORKERS),
    **dict.fromkeys(("litdata", "squirrel", "deeplake", "lance"), ("stores", {}, WORKERS)),
    "mosaic": ("mosaic", {}, WORKERS),
}


@contextlib.contextmanager
def slow_bucket(scratch: Path) -> Iterator[tuple[servers.Bucket, str, str]]:
    """With the endpoints that reach it with the delay and without."""
    keys = {"ACCESS_KEY_ID": servers.KEY_ID, "SECRET_ACCESS_KEY": servers.SECRET}
    keys |= {"REGION": "us-east-1", "EC2_METADATA_DISABLED": "true"}
    os.environ.update({f"AWS_{name}": value for name, value in keys.items()})
    with tempfile.TemporaryDirectory(dir=scratch) as folder, servers.Minio(Path(folder)) as minio:
        slow, quick = (delay_proxy.start(minio.port, delay) for delay in (DELAY, 0))
        yield servers.Bucket(minio, None), slow, quick


def main() -> None:
    options = parse_options(__doc__, ["photos"])
    stay_on_loopback()
    source = image_data.make("photos", options.data, options.photos)
    count = str(len(image_files(source)))

    with slow_bucket(options.data) as (bucket, slow, quick):

        def show(name: str, module: str, url: str, endpoint: str, settings: list[Any]) -> None:
            os.environ["AWS_ENDPOINT_URL"] = endpoint
            runs = []
            for setting in settings:
                os.sync()
                arguments = [module, url, count, json.dumps(setting)]
                try:
                    runs.append(
                        (run_script(python, "measure_remote.py", arguments, options.data), setting)
                    )
                except SystemExit as failure:  # MosaicML fails now and then.
                    print(f"{name} {setting}: {str(failure).strip().splitlines()[-1]}", flush=True)
            best, setting = max(runs, key=lambda run: run[0]["images/s"])
            figures = "{:10,.0f}{:15.2f}{:14.2f}".format(*best.values())
            print(f"{name:28}{figures}  {setting or ''}", flush=True)

        print(f"{'':28}{'images/s':>10}{'first batch, s':>15}{'CPU ms/image':>14}")
        for module, (environment, writing, settings) in STORES.items():
            if options.only and module not in options.only:
                continue
            python = python_of(environment, options)
            with tempfile.TemporaryDirectory(dir=options.data) as copy:
                arguments = [module, source, f"{copy}/out", json.dumps(writing)]
                run_script(python, "measure_remote.py", arguments, options.data)
                url = bucket.copy(f"{copy}/out", module)
            # The first run also brings the server's files into the page cache.
            show(module, module, url, slow, [settings[0], *settings])
            if module == "headrace":
                show("  with no delay", module, url, quick, [{}] * 2)
                show("  with no disk cache", module, url, slow, [{"cache": False}] * 2)
                show("  from loose files", module, bucket.copy(source, "loose"), slow, [{}] * 2)


if __name__ == "__main__":
    main()
