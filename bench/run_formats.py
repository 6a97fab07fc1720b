"""Times each format beside its best readers."""

import argparse
import tempfile
import time

import format_data
from harness import Contestant, compare, parse_options, python_of, run_script
from works import CORES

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
# The batch sizes of each, and its peer beside pyarrow.
TABLES = {
    "numbers": ([1024, 16_384], "petastorm"),
    **dict.fromkeys(("wide.parquet", "mixed.parquet", "wide.csv"), ([256], "datasets")),
    **dict.fromkeys(("texts.parquet", "texts.jsonl"), ([16], "datasets")),
}


def compare_tables(work: str, options: argparse.Namespace) -> None:
    batch_sizes, peer = TABLES[work]
    numbers = work == "numbers"
    folder = format_data.numbers(options.data) if numbers else format_data.table(work, options.data)
    for batch_size in batch_sizes:
        print(f"\n{work} in batches of {batch_size:,}: rows/s, and start-up")
        peers = [peer, "streaming"] if peer == "datasets" else [peer]
        for name in ("headrace", "anew", "packed", "pyarrow", *peers):
            if not options.only or name in options.only:
                python = python_of(peer if name in peers else None, options)
                arguments = [name, folder, str(batch_size)]
                figures = run_script(python, "measure_table.py", arguments, options.data)
                print("  {:12}{:14,.0f}{:8.2f} s".format(name, *figures.values()), flush=True)


def main() -> None:
    options = parse_options(__doc__, [*PEERS, *TABLES, "coco"])
    for kind in (work for work in options.works if work in PEERS):
        folder = format_data.photos(kind, options.data, options.photos)
        print(f"\nphotos in {kind}: images/s in later epochs, and in the first", flush=True)
        compare(
            [Contestant("Headrace", "headrace", None, {}), *PEERS[kind]], "photos", folder, options
        )
    for work in (work for work in options.works if work in TABLES):
        compare_tables(work, options)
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
