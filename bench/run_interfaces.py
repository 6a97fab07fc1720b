"""Times the same features through C++, Python and the command, on small and large inputs."""

import sys
from pathlib import Path

import format_data
import image_data
from harness import parse_options, run_script

FOLDERS = ["photos", "png", "progressive", "webp", "tiny-png", "large"]
FORMATS = ["tfrecord", "rec"]
INTERFACES = {"cpp": "C++", "python": "Python", "command": "command"}


def main() -> None:
    options = parse_options(__doc__, [*FOLDERS, *FORMATS])
    for name in options.works:
        make = image_data.make if name in FOLDERS else format_data.photos
        folder = make(name, options.data, options.photos)
        runs = {
            title: run_script(
                Path(sys.executable), "measure_interface.py", [key, folder], options.data
            )
            for key, title in INTERFACES.items()
        }
        print(f"\n{name + ', seconds':22}" + "".join(f"{feature:>13}" for feature in runs["C++"]))
        for title, seconds in runs.items():
            print(f"  {title:20}" + "".join(f"{s:13.3f}" for s in seconds.values()), flush=True)


if __name__ == "__main__":
    main()
