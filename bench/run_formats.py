"""Times each format beside its best readers."""

import sys
import tempfile
import time
from pathlib import Path

import format_data
from run import CORES, Contestant, compare, parse_options, run_script

import headrace as hr

COUNTS = [CORES, CORES + 1]
DALI = Contestant("DALI", "dali", "dali", {"threads": COUNTS, "fast_idct": [False, True]})
PEERS = {
    "tar": [
        DALI,
        Contestant(
            "WebDataset", "webdataset", "torch", {"workers": [CORES], "decoder": ["torchvision"]}
        ),
    ],
    "tfrecord": [DALI, Contestant("tf.data", "tfdata", "tensorflow", {"fast_idct": [False, True]})],
    "rec": [DALI],
    "parquet": [
        Contestant("datasets", "huggingface", "datasets", {"workers": COUNTS}),
        Contestant("Petastorm", "petastorm", "petastorm", {"workers": [CORES]}),
    ],
}


def main() -> None:
    options = parse_options(__doc__, [*PEERS, "numbers", "coco"])
    for kind in (work for work in options.works if work in PEERS):
        folder = format_data.photos(kind, options.data, options.photos)
        print(f"\nphotos in {kind}: images/s in later epochs, and in the first", flush=True)
        compare(
            [Contestant("Headrace", "headrace", None, {}), *PEERS[kind]], "photos", folder, options
        )
    for batch_size in (1024, 16_384) if "numbers" in options.works else ():
        folder = format_data.numbers(options.data)
        print(f"\nnumbers in batches of {batch_size:,}: rows/s")
        for name in ("headrace", "pyarrow", "petastorm"):
            if not options.only or name in options.only:
                own = options.peers / name / "bin/python"
                python = own if own.exists() else Path(sys.executable)
                figures = run_script(
                    python, "measure_table.py", [name, folder, str(batch_size)], options.data
                )
                print(f"  {name:12}{figures['rows/s']:14,.0f}", flush=True)
    if "coco" in options.works:
        path = format_data.coco(options.data, options.photos)
        print(f"\nopening {path.stat().st_size / 1e6:.0f} MB of COCO")
        with tempfile.TemporaryDirectory(dir=options.data) as index:
            for which in ("first", "again"):
                start = time.perf_counter()
                hr.open(path, index=index)
                print(f"  {which:12}{time.perf_counter() - start:.2f} s")


if __name__ == "__main__":
    main()
