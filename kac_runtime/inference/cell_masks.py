"""Morphology of 2-D boolean or uint8 masks, with lengths in their cells."""

import cv2
import numpy as np

# A shorter center is a speck, a punctuation mark or one character.
_MIN_WORD_LENGTH = 4
# It spans the spaces between small words and between their lines.
_MAX_CLUSTER_GAP = 12


def erode_mask(mask: np.ndarray, thickness: int) -> np.ndarray:
    """Return, as uint8, the centers of the squares that fit in a mask."""
    kernel = np.ones((thickness, thickness), np.uint8)
    return cv2.erode(mask.view(np.uint8), kernel)


def select_thick_regions(mask: np.ndarray, thickness: int) -> np.ndarray:
    """Return, as uint8, a mask's parts of ``thickness`` cells and a margin."""
    cores = erode_mask(mask, thickness)
    return cv2.dilate(cores, None, iterations=thickness - 1)


def count_word_cells(mask: np.ndarray) -> int:
    """Count the cells of a boolean mask's components of a word's length."""
    stats = cv2.connectedComponentsWithStats(mask.view(np.uint8))[2][1:]
    lengths = stats[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max(axis=1)
    return int(stats[lengths >= _MIN_WORD_LENGTH, cv2.CC_STAT_AREA].sum())


def bound_clusters(
    mask: np.ndarray, evidence: np.ndarray, min_count: int
) -> np.ndarray | None:
    """Return the box of the clusters with ``min_count`` evidence cells.

    Args:
        mask: The boolean cells to cluster.
        evidence: A boolean subset of ``mask``.
        min_count: The minimum number of ``evidence`` cells in a cluster.

    Returns:
        [[top, left], [bottom, right]] as fractions of the mask's size, or None
        if no cluster qualifies.
    """
    if np.count_nonzero(evidence) < min_count:
        return None
    kernel = np.ones((_MAX_CLUSTER_GAP + 1,) * 2, np.uint8)
    count, labels = cv2.connectedComponents(
        cv2.dilate(mask.view(np.uint8), kernel)
    )
    is_selected = np.bincount(labels[evidence], minlength=count) >= min_count
    cells = np.argwhere(mask & is_selected[labels])
    if not len(cells):
        return None
    return np.array([cells.min(axis=0), cells.max(axis=0) + 1]) / mask.shape
