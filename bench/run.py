"""Times Headrace beside its peers, each in a process of its own, and prints the ratios."""

import image_data
from harness import Contestant, compare, parse_options
from works import CORES, ODD, WORKS, Work


def contestants(work: Work) -> list[Contestant]:
    counts = [CORES, CORES + 1]
    if work.recipe == "python":  # In one environment, so that both call the same Pillow.
        return [
            Contestant("Headrace", "headrace", None, {"workers": counts}),
            Contestant("PyTorch", "pytorch", None, {"workers": [0, *counts, 2 * CORES]}),
        ]
    if work.recipe == "small":
        return [
            Contestant("Headrace", "headrace", None, {}),
            Contestant("PyTorch", "pytorch", "torch", {"workers": [0, CORES]}),
            Contestant("DALI", "dali", "dali", {"threads": [1, CORES]}),
            Contestant("FFCV", "ffcv", "ffcv", {"mode": ["raw"], "workers": [1, CORES]}),
        ]
    decoders = ["torchvision", "pillow", *(["draft"] if work.data in ("large", "huge") else [])]
    chosen = [
        Contestant("Headrace", "headrace", None, {}),
        Contestant("Headrace, 1 thread", "headrace", None, {"threads": [1]}),
        Contestant("PyTorch", "pytorch", "torch", {"workers": counts, "decoder": decoders}),
        Contestant("TorchData", "torchdata", "torch", {"method": ["thread", "process"]}),
        Contestant("DALI", "dali", "dali", {"threads": counts, "fast_idct": [False, True]}),
        Contestant("FFCV", "ffcv", "ffcv", {"mode": ["jpg"], "workers": [CORES]}),  # Its most.
        Contestant("WebDataset", "webdataset", "torch", {"workers": counts, "decoder": decoders}),
        Contestant(
            "SPDL", "spdl", "torch", {"threads": counts, "decoder": ["ffmpeg", decoders[0]]}
        ),
    ]
    if work in ODD.values():  # The others read JPEG alone, or a format of their own.
        return [each for each in chosen if each.name in ("Headrace", "PyTorch", "DALI")]
    if work.data == "photos" and work.recipe == "train":
        raw = {"mode": ["raw"], "workers": [CORES]}
        chosen.append(Contestant("FFCV, raw pixels", "ffcv", "ffcv", raw))
    return chosen


def main() -> None:
    options = parse_options(__doc__, WORKS)
    for name in options.works:
        folder = image_data.make(WORKS[name].data, options.data, options.photos)
        print(f"\n{name}: images/s in later epochs, and in the first; start-up", flush=True)
        compare(contestants(WORKS[name]), name, folder, options)


if __name__ == "__main__":
    main()
