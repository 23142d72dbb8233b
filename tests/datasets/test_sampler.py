from itertools import islice

import numpy as np
import pytest
from torch.utils.data import ConcatDataset

from kac_mmocr.datasets import KACMultiSourceSampler
from kac_runtime import InputError

DATASET = ConcatDataset([range(10), range(10), range(10)])


def test_each_cycle_has_the_configured_counts():
    sampler = KACMultiSourceSampler([7, 1, 3], dataset=DATASET, seed=0)
    sources = np.reshape(list(islice(sampler, 44)), (4, 11)) // 10
    assert [np.bincount(row).tolist() for row in sources] == [[7, 1, 3]] * 4


@pytest.mark.parametrize('count', [0, 0.5])
def test_count_below_one_is_rejected(count):
    with pytest.raises(InputError, match='must be positive integers'):
        KACMultiSourceSampler([7, count, 3], dataset=DATASET, seed=0)
