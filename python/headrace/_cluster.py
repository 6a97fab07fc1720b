"""Runs tasks on Ray."""

from collections.abc import Callable, Sequence
from typing import Any

from . import _arguments
from ._errors import Error, WorkerError

_RETRIES = 5  # Of a task whose worker has died.


def connect() -> Any:
    """Ray, on the cluster that is running or that RAY_ADDRESS names, or else on this machine."""
    ray = _arguments.require("ray", 'engine="ray"')
    if not ray.is_initialized():
        ray.init()
    return ray


def cores() -> int:
    return max(int(connect().cluster_resources().get("CPU", 1)), 1)


def run(
    function: Callable[..., Any],
    shared: Any,
    tasks: Sequence[Any],
    at_once: int,
    show: Callable[[float], None],
) -> list[Any]:
    """Calls `function(shared, task)` for each, on a core of its own, and returns the results.

    After a failure, the tasks under way run to their end: to cancel them can crash Ray's driver.
    """
    ray = connect()
    remote = ray.remote(function).options(num_cpus=1, max_retries=_RETRIES)
    shared = ray.put(shared)
    results: dict[int, Any] = {}
    running: dict[Any, int] = {}
    try:
        while len(results) < len(tasks):
            while len(running) < at_once and (index := len(results) + len(running)) < len(tasks):
                running[remote.remote(shared, tasks[index])] = index
            for done in ray.wait(list(running), timeout=0.2)[0]:
                results[running.pop(done)] = ray.get(done)
            show(len(results) / len(tasks))
    except ray.exceptions.RayTaskError as error:
        if isinstance(error.cause, Error):
            raise error.cause from None
        raise
    except ray.exceptions.RayError as error:
        raise WorkerError(f"a task on Ray has failed for good: {error}") from error
    return [results[index] for index in range(len(tasks))]
