import numpy as np
import pytest

from kac_runtime.inference.cell_masks import bound_clusters


@pytest.mark.parametrize(
    ('min_count', 'expected'),
    [(5, [[10, 20], [81, 155]]), (6, [[10, 20], [23, 40]]), (11, None)],
)
def test_box_includes_whole_clusters_with_enough_evidence(min_count, expected):
    evidence = np.zeros((100, 200), bool)
    evidence[10, 20:30] = evidence[80, 150:155] = True
    mask = evidence.copy()
    mask[22, 25:40] = mask[50, 100:120] = True
    box = bound_clusters(mask, evidence, min_count)
    if expected is None:
        assert box is None
    else:
        np.testing.assert_allclose(box * mask.shape, expected)
