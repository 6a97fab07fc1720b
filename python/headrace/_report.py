"""Says in words what limits a training loop, and what to change."""

from typing import Any

# A loop that waits for less than this share of its time is not bound by the loader.
_NEGLIGIBLE = 0.1


def bound_by(stats: dict[str, Any]) -> str | None:
    """ "model", "device", "storage", "decoding", "transform", or the name of a Python callable."""
    if stats["batches"] == 0:
        return None
    loop = stats["loop"]
    waiting = loop["waiting"] + loop["starting"]
    if loop["device"] > waiting and loop["device"] > loop["model"]:
        return "device"
    # Each pass waits for its first batch, however fast the loader is.
    steady = loop["waiting"] if loop["waiting"] > 0 else waiting
    if steady < _NEGLIGIBLE * (steady + loop["device"] + loop["model"]):
        return "model" if loop["model"] >= loop["device"] else "device"
    stages, python = stats["stages"], stats["python"]
    # Native work spreads over the threads; Python's over the workers at most.
    native = sum(stages.values()) / max(stats["threads"], stats["workers"])
    if sum(python.values()) / max(stats["workers"], 1) > native:
        return str(max(python, key=python.get))
    return {"read": "storage", "decode": "decoding"}.get(max(stages, key=stages.get), "transform")


def _verdict(stats: dict[str, Any], native_names: list[str]) -> str:
    cause = stats["bound_by"]
    threads, cores = stats["threads"], stats["cores"]
    more = f"Raise threads to {cores}" if threads < cores else "Give the process more cores"
    if cause == "model":
        return "Bound by the model: the loader keeps up, and nothing in it needs to change."
    if cause == "device":
        return (
            "Bound by the copy to the device. Send fewer bytes: leave images as uint8, or pass "
            'dtype="float16" to Normalize.'
        )
    if cause == "storage" and stats["remote"]:
        return (
            "Bound by storage. Give the disk cache room for the data with storage={'cache_size': "
            "...}, raise memory to read further ahead, or pack loose files with headrace convert."
        )
    if cause == "storage":
        return (
            'Bound by storage. Pass cache="memory" if the data fits, pack it with headrace convert '
            'and pass shuffle="blocks", or use a faster disk.'
        )
    if cause == "decoding":
        return (
            f'Bound by decoding. {more}, or pass cache="memory" if the pixels fit. Baseline JPEG '
            "decodes fastest, and faster again after its first epoch."
        )
    if cause == "transform":
        what = (
            f"the transform {' + '.join(native_names)}" if native_names else "copying into batches"
        )
        return f"Bound by {what}. {more}, or make the output smaller."
    workers = stats["workers"]
    cure = f"Pass workers={cores} to run it in processes" if workers < cores else "Add cores"
    return (
        f"Bound by the Python code {cause}. {cure}, or move its work into headrace.open and native "
        "transforms."
    )


def report(stats: dict[str, Any], native_names: list[str]) -> str:
    if stats["batches"] == 0:
        return "No batch has been delivered yet."
    loop, total = stats["loop"], stats["seconds"]
    rows = {
        "read": stats["stages"]["read"],
        "decode": stats["stages"]["decode"],
        " + ".join(native_names) or "copy": stats["stages"]["transform"],
        **{f"{name} (Python)": seconds for name, seconds in stats["python"].items()},
    }
    workers = f", {stats['workers']} workers" if stats["workers"] else ""
    lines = [
        _verdict(stats, native_names),
        f"{stats['samples']:,} samples in {stats['batches']:,} batches at "
        f"{stats['samples_per_second']:,.0f} a second ({stats['threads']} threads{workers}); the "
        f"first batch took {stats['startup']['first_batch'] * 1e3:.0f} ms.",
        f"The loop waited for batches {(loop['waiting'] + loop['starting']) / total:.0%} of its "
        f"time and did its own work {loop['model'] / total:.0%}.",
        "Microseconds a sample:",
        *(f"{1e6 * s / stats['samples']:10.1f}  {name}" for name, s in rows.items() if s > 0),
    ]
    if stats["skipped"]:
        lines.append(f"{stats['skipped']:,} bad samples were skipped; see loader.skipped.")
    return "\n".join(lines)
