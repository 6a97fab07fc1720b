"""The Loader."""

import os
import time
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

from numpy.typing import ArrayLike

from . import (
    _arguments,
    _explaining,
    _links,
    _mixing,
    _native,
    _options,
    _ranks,
    _report,
    _runners,
    _state,
)
from ._batches import BatchForm
from ._dataset import Dataset
from ._device import DeviceRunner, Sender
from ._errors import (
    ArgumentTypeError,
    PoorMixWarning,
    SampleError,
    SkippedSampleWarning,
)
from ._host import Work
from ._stats import Recorder
from ._steps import plan_steps


class Loader:
    """Delivers batches whose bytes follow from the seed, the epoch and the draw alone.

    Each pass over it is the next epoch.

    Args:
        dataset: From `open`, `from_arrays` or `from_python`.
        batch_size: Samples in a batch, on each rank.
        shuffle: "exact" permutes all rows. "blocks" shuffles blocks of rows, and then the rows in a
            window. True takes blocks where single rows are costly to read.
        seed: For the order and the transforms. All ranks need the same.
        drop_last: Whether to leave out the samples that do not fill a last batch.
        distributed: True to ask torch.distributed and then RANK and WORLD_SIZE, or
            (rank, world_size), or False. It must be given where there are several ranks.
        transform: A list for the one image column, a dict of lists by column, or a callable that
            takes and returns a sample. Lists mix native transforms and callables. Those of
            torchvision are translated, and an Albumentations pipeline gets the targets too.
        batch_transform: Native transforms of batches, and callables that take and return a batch
            of NumPy arrays.
        as_tuple: The columns that make a batch a tuple, in place of a dict.
        layout: Of images: "NCHW", "NHWC", or "channels_last" for the first shape in the second
            memory order.
        framework: "numpy", "torch", "jax" or "tensorflow".
        device: Where the framework puts the batch. It goes to a GPU ahead of need, and a final
            ToFloat or Normalize runs there.
        threads: For native work. None uses this rank's share of the cores, as needed.
        workers: Processes for Python code. 0 runs it on one thread.
        memory: Bytes, or text such as "2GB", for what is read and made ahead, and for `cache`.
        cache: "memory" keeps samples as the deterministic head of the transforms leaves them.
        on_error: "raise", or "skip" to warn and list a bad sample in `skipped`.
        with_index: Whether to add the column "index", each sample's row in `dataset`.
        weights: One for each row. An epoch then draws rows with replacement.
        epoch_size: The draws in an epoch, over all ranks. They are with replacement.
        group_by: A column, or a number for each row. A batch then holds rows that are alike in it:
            numbers by value, sequences and text by length, images by aspect ratio.
        per_object: The columns that have a value for each box, and lose it with the box. None takes
            masks and keypoints by object, ragged arrays, and "labels", "area" and "iscrowd".
        shuffle_window: The rows that each rank mixes under a shuffle of blocks.
        even_steps: Whether all ranks take the same number of steps.
        stack_images: False gives a list of images, which may then differ in size.
    """

    batch_sampler = None  # Lightning reads this of any loader that has a `sampler`.

    def __init__(
        self,
        dataset: Dataset,
        batch_size: int,
        *,
        shuffle: bool | Literal["exact", "blocks"] = False,
        seed: int = 0,
        drop_last: bool = False,
        distributed: bool | tuple[int, int] | None = None,
        transform: Any = None,
        batch_transform: Any = None,
        as_tuple: Sequence[str] | None = None,
        layout: Literal["NCHW", "NHWC", "channels_last"] = "NCHW",
        framework: Literal["numpy", "torch", "jax", "tensorflow"] = "numpy",
        device: Any = None,
        threads: int | None = None,
        workers: int = 0,
        memory: int | str | None = None,
        cache: Literal["memory"] | None = None,
        on_error: Literal["raise", "skip"] = "raise",
        with_index: bool = False,
        weights: ArrayLike | None = None,
        epoch_size: int | None = None,
        group_by: str | ArrayLike | None = None,
        per_object: Sequence[str] | None = None,
        shuffle_window: int | None = None,
        even_steps: bool = True,
        stack_images: bool = True,
    ) -> None:
        self._given = {name: value for name, value in locals().items() if name != "self"}
        self._recorder = Recorder(time.monotonic())
        if not isinstance(dataset, Dataset):
            raise ArgumentTypeError(
                f"a Loader takes a headrace Dataset, not {type(dataset).__name__}; use "
                "headrace.open, from_arrays or from_python"
            )
        self.dataset = dataset
        self.batch_size = _arguments.integer("batch_size", batch_size, 1)
        self.skipped: list[SampleError] = []
        """The bad samples of the batches delivered so far, under `on_error="skip"`."""

        options = self._options = _native.LoaderOptions()
        order = options.order
        order.batch_size = self.batch_size
        order.seed = _arguments.seed(seed)
        order.drop_last = bool(drop_last)
        order.even_steps = bool(even_steps)
        _options.set_shuffle(order, shuffle, shuffle_window)
        _options.set_draws(order, dataset, epoch_size, weights, group_by)

        _arguments.choice("layout", layout, ("NCHW", "NHWC", "channels_last"))
        options.layout = _native.Layout.NCHW if layout == "NCHW" else _native.Layout.NHWC
        options.stack_images = bool(stack_images)
        skips = _arguments.skips(on_error)
        options.on_error = _native.OnError.SKIP if skips else _native.OnError.RAISE
        options.threads = _arguments.threads(threads)
        options.memory = 0 if memory is None else _arguments.byte_size("memory", memory, 1)
        options.cache_in_memory = _arguments.choice("cache", cache, (None, "memory")) is not None
        if place := dataset._context.place:
            options.use_cache_of(place.native, "cache_dir" in place.settings)

        if per_object is not None:
            options.per_object = _arguments.names("per_object", per_object)
        steps = plan_steps(
            dataset, transform, batch_transform, options.per_object, options.cache_in_memory
        )
        names = _options.set_steps(options, dataset, steps, as_tuple, with_index)
        workers = _arguments.integer("workers", workers, 0, 4096)
        self._workers = workers if steps.runs_python else 0

        views = any(each.has_views for each in steps.natives)
        self._form = BatchForm(framework, device, layout == "channels_last", names, views)
        self._work = Work(steps, dataset._context.tables, self._form, not skips)
        self._distributed = distributed
        self._world: tuple[int, int] | None = None
        self._seed_checked = False
        self._core(final=False)
        self._sender: Sender | None = None
        if link := _links.link_to(framework, device):
            self._send_through(Sender(link, self._form, layout == "NHWC", steps))
        self._recorder.setup = time.monotonic() - self._recorder.created

    def _send_through(self, sender: Sender) -> None:
        """The native loader that there is by now has checked the whole list."""
        self._sender, options = sender, self._options
        *earlier, last = options.phases
        options.phases = [*earlier, sender.without_deferred(last)]
        if sender.link.allocate is not None:
            options.allocate_with(sender.link.allocate)
        if sender.cores and options.threads == 0:
            options.threads = min(self._native.threads, len(sender.cores))
        self._world = None
        self._core(final=False)

    def _start(self, native: _native.Pass) -> _runners.Runner:
        if self._sender is None:
            return _runners.start(native, self._work, self._workers)
        with self._sender.near_device():
            runner = DeviceRunner(_runners.start(native, self._work, self._workers), self._sender)
        _runners.close_at_exit(runner)
        return runner

    def _one_batch_of(self, dataset: Dataset, seed: int) -> Any:
        """All rows of another data set, which has the same columns."""
        self._options.order.batch_size, self._options.order.seed = len(dataset), seed
        runner = self._start(_native.Pass(_native.Loader(dataset._native, self._options)))
        try:
            columns, images, *_ = next(runner.batches())
            return columns if self._sender else self._form.for_user(columns, images)
        finally:
            runner.close()

    def _core(self, final: bool) -> _native.Loader:
        """The native loader, made anew if the ranks have become known since the last call."""
        world = _ranks.find(self._distributed, final)
        if world != self._world:
            self._options.order.rank, self._options.order.world_size = world
            core = _native.Loader(self.dataset._native, self._options)
            if self._world is not None:
                core.load_state(self._native.state())
            self._native: _native.Loader = core
            self._world = world
        if world[1] > 1 and not self._seed_checked:
            state = self._native.state()
            self._seed_checked = _ranks.check_seed(state.seed, state.dataset_fingerprint, world)
        return self._native

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (self._given, self.state_dict())

    def __repr__(self) -> str:
        return f"<headrace.Loader of {len(self._native):,} batches of {self.batch_size}>"

    def __len__(self) -> int:
        """The steps of a whole epoch on this rank."""
        return len(self._core(final=False))

    def __iter__(self) -> Iterator[Any]:
        clock, recorder, for_user = time.monotonic, self._recorder, self._form.for_user
        requested = clock()
        core = self._core(final=True)
        if (
            recorder.batches == 0
            and (mix := _mixing.measure(core, self.dataset, False))
            and mix.poor
        ):
            warnings.warn(str(mix), PoorMixWarning, stacklevel=2)
        native = _native.Pass(core)
        epoch = native.epoch
        runner = self._start(native)
        try:
            for columns, images, step, size, skipped, times, python in runner.batches():
                received = clock()
                for error in skipped:
                    self._note_skipped(error)
                # Held in a list, so that this frame does not keep the batch from the pool.
                batch = [columns if self._sender else for_user(columns, images)]
                del columns
                delivered = clock()
                recorder.add((epoch, step, size, requested, received, delivered, *times), python)
                native.count_step()
                yield batch.pop()
                requested = clock()
                recorder.model += requested - delivered
            native.count_step()
        finally:
            runner.close()

    def _note_skipped(self, error: SampleError) -> None:
        self.skipped.append(error)
        instead = "" if error.stand_in is None else f"; row {error.stand_in} stands in"
        warnings.warn(f"skipped {error}{instead}", SkippedSampleWarning, stacklevel=3)

    @property
    def epoch(self) -> int:
        """The epoch that is under way, or else the next."""
        return self._native.epoch

    def set_epoch(self, epoch: int) -> None:
        """Picks the epoch of the next pass. Naming the current one keeps a loaded position."""
        self._native.set_epoch(_arguments.integer("epoch", epoch, 0, 2**62))

    @property
    def sampler(self) -> "Sampler":
        """For code that calls `loader.sampler.set_epoch`."""
        return Sampler(self)

    def state_dict(self) -> dict[str, Any]:
        """Where the run stands, by the batches delivered. Any rank's state serves every rank."""
        return _state.to_dict(self._native.state())

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Makes the next pass the rest of the saved epoch, with the saved seed.

        The ranks and the batch size may differ from those that saved it.
        """
        self._core(final=False).load_state(_state.from_dict(state))

    def stats(self) -> dict[str, Any]:
        """Where the time has gone since the loader was made, in seconds."""
        stats = self._summary()
        stats["timeline"] = [record._asdict() for record in self._recorder.records()]
        return stats

    def _summary(self) -> dict[str, Any]:
        stats = self._recorder.summary()
        stats["threads"] = self._native.threads
        stats["workers"] = self._workers
        stats["cores"] = _native.default_threads()
        stats["remote"] = self.dataset._native.remote
        stats["skipped"] = len(self.skipped)
        stats["bound_by"] = _report.bound_by(stats)
        return stats

    def report(self) -> str:
        """Says what limits the loop, and what to change."""
        text = _report.report(self._summary(), self._work.steps.native_names)
        if names := ", ".join(self._work.steps.untranslated):
            text += f"\nThese have no native twin where they stand, so run in Python: {names}."
        mix = _mixing.measure(self._native, self.dataset, True)
        return text if mix is None else f"{text}\n{mix}"

    def explain(self) -> str:
        """Says which steps run where, and how the native ones are fused into passes."""
        return _explaining.explain(
            self._native, self._work.steps, self._sender.deferred if self._sender else {}
        )

    def save_trace(self, path: str | os.PathLike[str]) -> None:
        """Writes the timeline as JSON that Perfetto opens."""
        self._recorder.save_trace(path)


class Sampler:
    def __init__(self, loader: Loader) -> None:
        self.set_epoch = loader.set_epoch


def _unpickle(arguments: dict[str, Any], state: dict[str, Any]) -> Loader:
    loader = Loader(**arguments)
    loader.load_state_dict(state)
    return loader
