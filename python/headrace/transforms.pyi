# Written by scripts/write_references.py.
from collections.abc import Mapping, Sequence
from typing import Any

from ._pillow import Pillow as Pillow
from ._tokenizing import Tokenize as Tokenize
from ._transform import Transform as Transform

class RandomResizedCrop(Transform):
    def __init__(
        self,
        size: int | Sequence[int],
        scale: Sequence[float] = ...,
        ratio: Sequence[float] = ...,
        interpolation: Any = ...,
        antialias: bool | None = ...,
    ) -> None: ...

class Resize(Transform):
    def __init__(
        self,
        size: int | Sequence[int] | None,
        interpolation: Any = ...,
        max_size: int | None = ...,
        antialias: bool | None = ...,
    ) -> None: ...

class Letterbox(Transform):
    def __init__(
        self,
        size: int | Sequence[int],
        fill: float | Sequence[float] = ...,
        interpolation: Any = ...,
        scale_up: bool = ...,
        center: bool = ...,
        mask_fill: float = ...,
    ) -> None: ...

class ScaleJitter(Transform):
    def __init__(
        self,
        target_size: int | Sequence[int],
        scale_range: Sequence[float] = ...,
        interpolation: Any = ...,
        antialias: bool | None = ...,
    ) -> None: ...

class RandomShortestSize(Transform):
    def __init__(
        self,
        min_size: int | Sequence[int],
        max_size: int | None = ...,
        interpolation: Any = ...,
        antialias: bool | None = ...,
    ) -> None: ...

class RandomResize(Transform):
    def __init__(
        self, min_size: int, max_size: int, interpolation: Any = ..., antialias: bool | None = ...
    ) -> None: ...

class CenterCrop(Transform):
    def __init__(self, size: int | Sequence[int], mask_fill: float = ...) -> None: ...

class RandomCrop(Transform):
    def __init__(
        self,
        size: int | Sequence[int],
        padding: int | Sequence[int] | None = ...,
        pad_if_needed: bool = ...,
        fill: float | Sequence[float] = ...,
        padding_mode: str = ...,
        mask_fill: float = ...,
    ) -> None: ...

class Pad(Transform):
    def __init__(
        self,
        padding: int | Sequence[int],
        fill: float | Sequence[float] = ...,
        padding_mode: str = ...,
        mask_fill: float = ...,
    ) -> None: ...

class RandomHorizontalFlip(Transform):
    def __init__(self, p: float = ...) -> None: ...

class RandomVerticalFlip(Transform):
    def __init__(self, p: float = ...) -> None: ...

class RandomRotation(Transform):
    def __init__(
        self,
        degrees: float | Sequence[float],
        interpolation: Any = ...,
        expand: bool = ...,
        center: Sequence[float] | None = ...,
        fill: float | Sequence[float] = ...,
        mask_fill: float = ...,
    ) -> None: ...

class RandomAffine(Transform):
    def __init__(
        self,
        degrees: float | Sequence[float],
        translate: Sequence[float] | None = ...,
        scale: Sequence[float] | None = ...,
        shear: float | Sequence[float] | None = ...,
        interpolation: Any = ...,
        fill: float | Sequence[float] = ...,
        center: Sequence[float] | None = ...,
        mask_fill: float = ...,
    ) -> None: ...

class RandomPerspective(Transform):
    def __init__(
        self,
        distortion_scale: float = ...,
        p: float = ...,
        interpolation: Any = ...,
        fill: float | Sequence[float] = ...,
        mask_fill: float = ...,
    ) -> None: ...

class ColorJitter(Transform):
    def __init__(
        self,
        brightness: float | Sequence[float] | None = ...,
        contrast: float | Sequence[float] | None = ...,
        saturation: float | Sequence[float] | None = ...,
        hue: float | Sequence[float] | None = ...,
    ) -> None: ...

class RandomPhotometricDistort(Transform):
    def __init__(
        self,
        brightness: Sequence[float] = ...,
        contrast: Sequence[float] = ...,
        saturation: Sequence[float] = ...,
        hue: Sequence[float] = ...,
        p: float = ...,
    ) -> None: ...

class RandomChannelPermutation(Transform):
    def __init__(self) -> None: ...

class Grayscale(Transform):
    def __init__(self, num_output_channels: int = ...) -> None: ...

class RandomGrayscale(Transform):
    def __init__(self, p: float = ...) -> None: ...

class RGB(Transform):
    def __init__(self) -> None: ...

class RandomSolarize(Transform):
    def __init__(self, threshold: float, p: float = ...) -> None: ...

class RandomPosterize(Transform):
    def __init__(self, bits: int, p: float = ...) -> None: ...

class RandomInvert(Transform):
    def __init__(self, p: float = ...) -> None: ...

class RandomAutocontrast(Transform):
    def __init__(self, p: float = ...) -> None: ...

class RandomEqualize(Transform):
    def __init__(self, p: float = ...) -> None: ...

class GaussianBlur(Transform):
    def __init__(
        self, kernel_size: int | Sequence[int], sigma: float | Sequence[float] = ...
    ) -> None: ...

class RandomAdjustSharpness(Transform):
    def __init__(self, sharpness_factor: float, p: float = ...) -> None: ...

class GaussianNoise(Transform):
    def __init__(self, mean: float = ..., sigma: float = ..., clip: bool = ...) -> None: ...

class RandomErasing(Transform):
    def __init__(
        self,
        p: float = ...,
        scale: Sequence[float] = ...,
        ratio: Sequence[float] = ...,
        value: float | Sequence[float] | str | None = ...,
        inplace: bool = ...,
    ) -> None: ...

class Cutout(Transform):
    def __init__(
        self, size: int | Sequence[int], fill: float | Sequence[float] = ..., p: float = ...
    ) -> None: ...

class RandAugment(Transform):
    def __init__(
        self,
        num_ops: int = ...,
        magnitude: int = ...,
        num_magnitude_bins: int = ...,
        interpolation: Any = ...,
        fill: float | Sequence[float] | None = ...,
        mask_fill: float = ...,
    ) -> None: ...

class TrivialAugmentWide(Transform):
    def __init__(
        self,
        num_magnitude_bins: int = ...,
        interpolation: Any = ...,
        fill: float | Sequence[float] | None = ...,
        mask_fill: float = ...,
    ) -> None: ...

class AutoAugment(Transform):
    def __init__(
        self,
        policy: str = ...,
        interpolation: Any = ...,
        fill: float | Sequence[float] | None = ...,
        mask_fill: float = ...,
    ) -> None: ...

class ToFloat(Transform):
    def __init__(self, dtype: Any = ...) -> None: ...

class Normalize(Transform):
    def __init__(
        self, mean: float | Sequence[float], std: float | Sequence[float], dtype: Any = ...
    ) -> None: ...

class RandomIoUCrop(Transform):
    def __init__(
        self,
        min_scale: float = ...,
        max_scale: float = ...,
        min_aspect_ratio: float = ...,
        max_aspect_ratio: float = ...,
        sampler_options: float | Sequence[float] | None = ...,
        trials: int = ...,
    ) -> None: ...

class RandomZoomOut(Transform):
    def __init__(
        self,
        fill: float | Sequence[float] = ...,
        side_range: Sequence[float] = ...,
        p: float = ...,
        mask_fill: float = ...,
    ) -> None: ...

class SanitizeBoundingBoxes(Transform):
    def __init__(self, min_size: float = ..., min_area: float = ...) -> None: ...

class Compose(Transform):
    def __init__(self, transforms: Sequence[Any]) -> None: ...

class RandomApply(Transform):
    def __init__(self, transforms: Sequence[Any], p: float = ...) -> None: ...

class RandomChoice(Transform):
    def __init__(
        self, transforms: Sequence[Any], p: float | Sequence[float] | None = ...
    ) -> None: ...

class RandomOrder(Transform):
    def __init__(self, transforms: Sequence[Any]) -> None: ...

class ByEpoch(Transform):
    def __init__(self, schedule: Mapping[int, Any]) -> None: ...

class Views(Transform):
    def __init__(self, transforms: Sequence[Any]) -> None: ...

class MixUp(Transform):
    def __init__(
        self, alpha: float = ..., num_classes: int | None = ..., label: str | None = ...
    ) -> None: ...

class CutMix(Transform):
    def __init__(
        self, alpha: float = ..., num_classes: int | None = ..., label: str | None = ...
    ) -> None: ...

class PadBatch(Transform):
    def __init__(
        self,
        value: float = ...,
        length: int | None = ...,
        multiple_of: int = ...,
        side: str = ...,
        truncate: bool = ...,
        column: str | None = ...,
    ) -> None: ...

class MaskTokens(Transform):
    def __init__(
        self,
        mask_token_id: int,
        vocab_size: int,
        special_ids: int | Sequence[int],
        mlm_probability: float = ...,
        mask_replace_prob: float = ...,
        random_replace_prob: float = ...,
        column: str | None = ...,
    ) -> None: ...
    @staticmethod
    def for_tokenizer(tokenizer: Any, **options: Any) -> MaskTokens: ...
