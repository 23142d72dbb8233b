"""Datasets, augmentation and targets, in ``kac_runtime``'s coordinates."""

from .batching import KACDataPreprocessor, kac_collate
from .dataset import KACDataset, KACLargeDataset
from .multilevel_dataset import KACMultiLevelDataset
from .sampler import KACMultiSourceSampler
from .transforms.blur import KACBlur
from .transforms.collage import KACCollage
from .transforms.color import KACColorJitter
from .transforms.compression import KACRandomJPEG
from .transforms.joining import KACJoinWords
from .transforms.loading import KACImageLoader
from .transforms.packing import (
    PackKACInputs,
    PackKACMultiLevelInputs,
    PackTIKDInputs,
)
from .transforms.resize import KACResize
from .transforms.signs import KACSigns
from .transforms.warp import KACRandomWarp

__all__ = [
    'KACBlur',
    'KACCollage',
    'KACColorJitter',
    'KACDataPreprocessor',
    'KACDataset',
    'KACImageLoader',
    'KACJoinWords',
    'KACLargeDataset',
    'KACMultiLevelDataset',
    'KACMultiSourceSampler',
    'KACRandomJPEG',
    'KACRandomWarp',
    'KACResize',
    'KACSigns',
    'PackKACInputs',
    'PackKACMultiLevelInputs',
    'PackTIKDInputs',
    'kac_collate',
]
