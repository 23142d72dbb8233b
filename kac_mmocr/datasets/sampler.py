"""Sampling of several datasets in fixed proportions."""

from typing import Any

from mmdet.datasets.samplers import MultiSourceSampler
from mmocr.registry import DATA_SAMPLERS

from kac_runtime import InputError


@DATA_SAMPLERS.register_module()
class KACMultiSourceSampler(MultiSourceSampler):
    """MMDetection's sampler, with proportions that fit any batch size.

    The base class never yields an index if a dataset's part of its own
    ``batch_size`` rounds to zero.

    Args:
        source_counts: The number of samples from each dataset in one cycle.
        **kwargs: The base class's ``dataset``, ``shuffle`` and ``seed``.
    """

    def __init__(self, source_counts: list[int], **kwargs: Any) -> None:
        if not all(isinstance(n, int) and n > 0 for n in source_counts):
            raise InputError(
                'source_counts must be positive integers, not '
                f'{source_counts}. To omit a dataset, remove it from the list.'
            )
        super().__init__(
            batch_size=sum(source_counts), source_ratio=source_counts, **kwargs
        )
