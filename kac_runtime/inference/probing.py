"""A small network input from the patches most likely to contain text."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from .resize import resize_image

# Four patches of this side cost a twentieth of a photo's first pass.
_PATCH_SIDE = 128
_REGION_COUNT = 36
_CELL_SIDE = 8
# A cell's mean absolute Laplacian; lower values are noise.
_MIN_DETAIL = 1
# In gray levels: within the background, and across a stroke's edge.
_BACKGROUND_TOLERANCE, _MIN_EDGE = 12, 32
_MIN_PRINT_SCORE = 0.004


class Probe(NamedTuple):
    """A 2 x 2 mosaic of patches, and a mask of its already detected text."""

    image: np.ndarray
    mask: np.ndarray

    def may_be_fragment(self, center: Sequence[float], height: float) -> bool:
        """Return whether a detection may be larger text that a patch cropped.

        Args:
            center: Its (x, y), in mosaic pixels.
            height: Its shorter side, also in mosaic pixels.
        """
        x, y = np.minimum(center, len(self.image) - 1).astype(int)
        offsets = np.mod(center, _PATCH_SIDE)
        edge_distance = np.minimum(offsets, _PATCH_SIDE - offsets).min()
        return bool(self.mask[y, x] or edge_distance < 0.75 * height)


def build_probe(
    image: np.ndarray, resized: np.ndarray, text_mask: np.ndarray, scale: float
) -> Probe | None:
    """Return the patches of highest print score, or None if all are low.

    Args:
        image: The H x W x 3 RGB image.
        resized: The same at a smaller scale.
        text_mask: The uint8 mask of the text detected in ``resized``, at any
            stride. Patches are centered outside it.
        scale: The mosaic's pixels per image pixel.
    """
    side = round(_PATCH_SIDE / scale)
    centers = _find_detailed_points(resized, text_mask) * image.shape[:2]
    last_corner = np.subtract(image.shape[:2], side).clip(0)
    corners = (centers - side / 2).clip(0, last_corner).astype(int)
    patches = [image[y : y + side, x : x + side] for y, x in corners]
    scores = np.array([_compute_print_score(patch) for patch in patches])
    if not patches or scores.max() < _MIN_PRINT_SCORE:
        return None
    map_scale = np.divide(text_mask.shape, image.shape[:2])
    last_cell = np.subtract(text_mask.shape, 1)
    tiles, masks = [], []
    for index in np.resize(np.argsort(-scores), 4):
        # An image narrower than a patch is padded, to keep the scale.
        patch = _pad_patch(patches[index], side)
        tiles.append(resize_image(patch, _PATCH_SIDE, _PATCH_SIDE))
        points = corners[index] + np.arange(_PATCH_SIDE)[:, None] / scale
        cells = (points * map_scale).clip(0, last_cell).astype(int)
        masks.append(text_mask[np.ix_(*cells.T)])
    return Probe(_join_tiles(tiles), _join_tiles(masks))


def compute_background_fraction(
    image: np.ndarray, tolerance: int = _BACKGROUND_TOLERANCE
) -> float:
    """Return the fraction of an RGB image near its most common gray level."""
    return _compute_mode_fraction(_sample_gray_levels(image), tolerance)


def _join_tiles(tiles: list[np.ndarray]) -> np.ndarray:
    return np.vstack((np.hstack(tiles[:2]), np.hstack(tiles[2:])))


def _find_detailed_points(
    resized: np.ndarray, text_mask: np.ndarray
) -> np.ndarray:
    """Return each region's most detailed (y, x), as fractions of the size."""
    gray = cv2.cvtColor(resized, cv2.COLOR_RGB2GRAY)
    edges = cv2.convertScaleAbs(cv2.Laplacian(gray, cv2.CV_16S))
    rows, columns = (side // _CELL_SIDE for side in gray.shape)
    detail = cv2.resize(edges, (columns, rows), interpolation=cv2.INTER_AREA)
    detail[cv2.dilate(cv2.resize(text_mask, (columns, rows)), None) > 0] = 0
    step = max(round((rows * columns / _REGION_COUNT) ** 0.5), 1)
    points = []
    for top, left in product(range(0, rows, step), range(0, columns, step)):
        region = detail[top : top + step, left : left + step]
        _, peak, _, (x, y) = cv2.minMaxLoc(region)
        if peak >= _MIN_DETAIL:
            points.append((top + y + 0.5, left + x + 0.5))
    return np.reshape(points, (-1, 2)) / (rows, columns)


def _compute_print_score(patch: np.ndarray) -> float:
    """Favor many sharp edges on a flat background, which foliage lacks."""
    gray = _sample_gray_levels(patch)
    edge_fraction = np.mean(abs(cv2.Laplacian(gray, -1)) > _MIN_EDGE)
    return float(edge_fraction * _compute_mode_fraction(gray) ** 2)


def _sample_gray_levels(image: np.ndarray) -> np.ndarray:
    sample = cv2.resize(image, (_PATCH_SIDE // 2,) * 2)
    return cv2.cvtColor(sample, cv2.COLOR_RGB2GRAY).astype(np.int16)


def _compute_mode_fraction(
    gray: np.ndarray, tolerance: int = _BACKGROUND_TOLERANCE
) -> float:
    mode = np.bincount(gray.ravel()).argmax()
    return float(np.mean(abs(gray - mode) < tolerance))


def _pad_patch(patch: np.ndarray, side: int) -> np.ndarray:
    bottom, right = side - patch.shape[0], side - patch.shape[1]
    return cv2.copyMakeBorder(patch, 0, bottom, 0, right, cv2.BORDER_REPLICATE)
