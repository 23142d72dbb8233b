"""Maps of a large image, from a network run on overlapping tiles."""

from collections.abc import Callable
from itertools import product

import cv2
import numpy as np

from .resize import SIZE_DIVISOR

# Activation memory grows with the tile area: about 0.5 GB at this side.
TILE_SIDE = 1536
# Text this near a tile's edge lacks context, so the next tile covers it too.
OVERLAP = 192
# A smaller local range of any color channel is background noise.
_MIN_CONTENT_CONTRAST = 8
_CONTENT_MARGIN = 64

# From an H x W x 3 uint8 RGB network input to its C x H' x W' probabilities.
Predict = Callable[[np.ndarray], np.ndarray]


def predict_tiled_maps(
    predict: Predict, image: np.ndarray, tile_side: int = TILE_SIDE
) -> np.ndarray:
    """Return an image's C x H' x W' maps, blended across the tile overlaps.

    Args:
        predict: The network.
        image: H x W x 3, with sides that are multiples of 32.
        tile_side: The maximum side of a network input, a multiple of 32.
    """
    (height, tops), (width, lefts) = (
        _compute_tile_spans(side, tile_side) for side in image.shape[:2]
    )
    if len(tops) == len(lefts) == 1:
        return predict(image)
    blended = None
    for top, left in product(tops, lefts):
        maps = predict(image[top : top + height, left : left + width])
        stride = height // maps.shape[1]
        if blended is None:
            size = (side // stride for side in image.shape[:2])
            blended = np.zeros((len(maps), *size), np.float32)
        maps *= _compute_blend_weights(top, tops, height, stride)[:, None]
        maps *= _compute_blend_weights(left, lefts, width, stride)
        rows = slice(top // stride, (top + height) // stride)
        columns = slice(left // stride, (left + width) // stride)
        blended[:, rows, columns] += maps
    assert blended is not None
    return blended


def predict_content_maps(predict: Predict, tile: np.ndarray) -> np.ndarray:
    """Return a tile's maps, running the network only around its content.

    The maps are zero in the uniform margins, which are most of a sparse page.
    """
    sample = cv2.resize(tile, None, fx=0.5, fy=0.5)
    contrast = cv2.morphologyEx(
        sample, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8)
    )
    is_uniform = cv2.inRange(contrast, (0,) * 3, (_MIN_CONTENT_CONTRAST,) * 3)
    left, top, width, height = 2 * np.array(cv2.boundingRect(~is_uniform))
    # A uniform tile gives a small corner, which determines the maps' stride.
    rows, columns = _pad_span(top, height), _pad_span(left, width)
    content = tile[rows, columns]
    content_maps = predict(content)
    stride = len(content) // content_maps.shape[1]
    size = (side // stride for side in tile.shape[:2])
    maps = np.zeros((len(content_maps), *size), np.float32)
    if width:
        maps[
            :,
            rows.start // stride : rows.stop // stride,
            columns.start // stride : columns.stop // stride,
        ] = content_maps
    return maps


def refine_maps(
    predict: Predict,
    image: np.ndarray,
    box: np.ndarray,
    coarse_maps: np.ndarray,
) -> np.ndarray:
    """Return an image's maps, running the network only around a box.

    Args:
        predict: The network.
        image: H x W x 3, with sides that are multiples of 32.
        box: [[top, left], [bottom, right]], as fractions of the image's size.
        coarse_maps: The whole image's maps from a smaller scale, which are
            interpolated for the area outside the box.
    """
    start, stop = (box * image.shape[:2]).astype(int)
    rows, columns = map(_pad_span, start, stop - start, strict=True)
    crop = image[rows, columns]
    crop_maps = predict(crop)
    stride = len(crop) // crop_maps.shape[1]
    size = image.shape[1] // stride, image.shape[0] // stride
    maps = np.stack([cv2.resize(channel, size) for channel in coarse_maps])
    # The outer half of the margin lacks context, and would split words.
    top, left = (start - _CONTENT_MARGIN // 2).clip(0) // stride
    bottom, right = (stop + _CONTENT_MARGIN // 2) // stride
    y, x = rows.start // stride, columns.start // stride
    maps[:, top:bottom, left:right] = crop_maps[
        :, top - y : bottom - y, left - x : right - x
    ]
    return maps


def _pad_span(start: int, length: int) -> slice:
    """Add the margin on both sides, and round outward to the size divisor."""
    first_cell = max(start - _CONTENT_MARGIN, 0) // SIZE_DIVISOR
    end_cell = -(-(start + length + _CONTENT_MARGIN) // SIZE_DIVISOR)
    return slice(first_cell * SIZE_DIVISOR, end_cell * SIZE_DIVISOR)


def _compute_tile_spans(side: int, tile_side: int) -> tuple[int, list[int]]:
    """Return the length and starts of the fewest equal tiles along a side."""
    if side <= tile_side:
        return side, [0]
    count = -(-(side - OVERLAP) // (tile_side - OVERLAP))
    total_length = side + (count - 1) * OVERLAP
    length = -(-total_length // (count * SIZE_DIVISOR)) * SIZE_DIVISOR
    # Aligned to the coarsest stride, adjacent tiles compute equal features.
    cell_count = (side - length) // SIZE_DIVISOR
    return length, [
        index * cell_count // (count - 1) * SIZE_DIVISOR
        for index in range(count)
    ]


def _compute_blend_weights(
    start: int, starts: list[int], length: int, stride: int
) -> np.ndarray:
    """Return a tile's weights along a side; all tiles' weights sum to 1."""
    centers = np.arange(start, start + length, stride) + stride / 2
    offsets = centers - np.array(starts)[:, None]
    weights = np.minimum(offsets, length - offsets).clip(0, OVERLAP) ** 2
    return weights[starts.index(start)] / weights.sum(axis=0)
