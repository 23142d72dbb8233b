"""Estimation of the text sizes that a pass cannot detect.

The thresholds were set on rendered pages, and on training and validation
photos. Maps are analyzed in cells of 4 x 4 input pixels.
"""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from kac_runtime.detections import Detections

from .cell_masks import (
    bound_clusters,
    count_word_cells,
    erode_mask,
    select_thick_regions,
)
from .probing import build_probe, compute_background_fraction

_CELL_SIDE = 4
_TEXT_THRESHOLD, _CENTER_THRESHOLD = 0.5, 0.3
# About three small words, and about forty.
_MIN_SMALL_CELLS, _SUFFICIENT_SMALL_CELLS = 50, 500
_MIN_SMALL_TO_LARGE_RATIO = 3
# About one word 8 pixels high.
_MIN_TINY_CELLS = 8
# About three such words, and about seven.
_MIN_CONFIDENT_CELLS, _MIN_LIKELY_CELLS = 24, 70
# In cells. Thinner text is often lost, or its words are merged.
_MIN_RESOLVED_THICKNESS, _MIN_ACCURATE_THICKNESS = 3, 4
# In cells. A thinner region may be several tiny lines that have merged.
_MIN_UNPROBED_THICKNESS = 6
# In cells, at this text probability. Thinner text needs no smaller scale.
_MIN_LARGE_THICKNESS, _WEAK_TEXT_THRESHOLD = 39, 0.1
_MIN_DOCUMENT_BACKGROUND, _MIN_CAPTION_BACKGROUND = 0.5, 0.7
# In gray levels. A photo's sky or wall varies by more.
_UNIFORM_TOLERANCE = 2
# In gray levels, to allow for a gradient behind a caption.
_CAPTION_TOLERANCE = 24
# Icons and barcodes stay below the first text probability. A scan's dust,
# which larger scales show, stays below the second.
_LIKELY_TEXT_THRESHOLD, _CONFIDENT_TEXT_THRESHOLD = 0.7, 0.9

# From this scale on, text 8 pixels high activates the maps.
_MIN_UNPROBED_SCALE = 0.85
_PROBE_STEP, _MAX_PROBE_SCALE = 4, 1.25
# Heights in input pixels.
_MAX_MISSED_HEIGHT, _TARGET_HEIGHT = 11, 24
# A probe's only detection needs this score; two need only the decoder's.
_MIN_SINGLE_SCORE = 0.98

type Detect = Callable[[np.ndarray], Detections]


class PassRequest(NamedTuple):
    """The scale that small text needs, which is 0 if there is none.

    Attributes:
        box: That text's [[top, left], [bottom, right]], as fractions of the
            image's size. None is the whole image.
    """

    scale: float
    box: np.ndarray | None = None


def may_have_large_text(resized: np.ndarray, maps: np.ndarray) -> bool:
    """Return whether a pass may have split or missed text for its size.

    In a photo, such text leaves at least a weak activation of its thickness.
    """
    text, _ = _sample_cells(resized, maps)
    is_active = text > _WEAK_TEXT_THRESHOLD
    return bool(
        text.max() < _TEXT_THRESHOLD
        or _has_plain_background(resized)
        or erode_mask(is_active, _MIN_LARGE_THICKNESS).any()
    )


def may_be_filled_by_text(resized: np.ndarray, maps: np.ndarray) -> bool:
    """Return whether a pass found no text on a plain background.

    On photos, a pass for image-sized text would mostly add false positives.
    """
    is_empty = bool(maps[0].max() < _CONFIDENT_TEXT_THRESHOLD)
    return is_empty and _has_plain_background(resized)


def is_mostly_vertical(maps: np.ndarray) -> bool:
    """Return whether the centers in 2 x H' x W' maps run mostly along y."""
    centers = maps.min(axis=0) > _CENTER_THRESHOLD
    horizontal_edge_count, vertical_edge_count = (
        np.count_nonzero(np.diff(centers, axis=axis)) for axis in (0, 1)
    )
    return bool(vertical_edge_count > horizontal_edge_count)


def select_next_pass(
    detect: Detect,
    image: np.ndarray,
    resized: np.ndarray,
    maps: np.ndarray,
    scale: float,
    is_first_pass: bool,
) -> PassRequest:
    """Return the pass for text that is too small in the current one.

    Args:
        detect: Runs the network and the decoder on a probe, at its own size.
        image: The original H x W x 3 RGB image.
        resized: The current pass's network input.
        maps: Its 2 x H' x W' text and center maps.
        scale: Its scale.
        is_first_pass: Later passes need stronger evidence of small text.
    """
    text, center = _sample_cells(resized, maps)
    centers = (np.minimum(text, center) > _CENTER_THRESHOLD).view(np.uint8)
    is_text = text > _TEXT_THRESHOLD
    is_small = centers > select_thick_regions(centers, _MIN_RESOLVED_THICKNESS)
    is_confident = text > (
        _LIKELY_TEXT_THRESHOLD if is_first_pass else _CONFIDENT_TEXT_THRESHOLD
    )
    if _has_mostly_small_text(centers, is_small, is_confident):
        # A document's faintest text may not activate the maps.
        if scale < _MIN_UNPROBED_SCALE or _has_plain_background(resized):
            return PassRequest(2 * scale)
        box = bound_clusters(is_small, is_small, _MIN_TINY_CELLS)
        return PassRequest(2 * scale, box)
    thickness = _get_min_thickness(scale, is_first_pass)
    is_tiny = centers > select_thick_regions(is_text, thickness)
    # In a photo, a few tiny activations are mostly texture or illegible.
    if (
        count_word_cells(is_tiny if is_first_pass else is_tiny & is_confident)
        >= _MIN_TINY_CELLS
        and compute_background_fraction(resized, _UNIFORM_TOLERANCE)
        >= _MIN_DOCUMENT_BACKGROUND
    ):
        return PassRequest(2 * scale)
    resolved_text = select_thick_regions(is_text, _MIN_UNPROBED_THICKNESS)
    if probed_scale := _estimate_with_probes(
        detect, image, resized, resolved_text, scale
    ):
        return PassRequest(probed_scale)
    box = _locate_captions(resized, text, is_small)
    return PassRequest(0 if box is None else 2 * scale, box)


def _locate_captions(
    resized: np.ndarray, text: np.ndarray, is_small: np.ndarray
) -> np.ndarray | None:
    """Return the box of the groups of tiny words beside larger text.

    Weaker evidence counts only on a plain background, where it is not texture.
    """
    is_text = text > _TEXT_THRESHOLD
    is_tiny = is_small > select_thick_regions(is_text, _MIN_ACCURATE_THICKNESS)
    is_likely = is_tiny & (text > _LIKELY_TEXT_THRESHOLD)
    box = bound_clusters(is_small, is_likely, _MIN_LIKELY_CELLS)
    if box is not None:
        (top, left), (bottom, right) = (box * resized.shape[:2]).astype(int)
        margin = 2 * _CELL_SIDE
        crop = resized[max(top - margin, 0) : bottom + margin, left:right]
        fraction = compute_background_fraction(crop, _CAPTION_TOLERANCE)
        if fraction >= _MIN_CAPTION_BACKGROUND:
            return box
    is_tiny = is_small > select_thick_regions(is_text, _MIN_RESOLVED_THICKNESS)
    is_confident = is_tiny & (text > _CONFIDENT_TEXT_THRESHOLD)
    return bound_clusters(is_small, is_confident, _MIN_CONFIDENT_CELLS)


def _sample_cells(resized: np.ndarray, maps: np.ndarray) -> np.ndarray:
    step = max(_CELL_SIDE * maps.shape[1] // len(resized), 1)
    return maps[:, ::step, ::step]


def _has_plain_background(image: np.ndarray) -> bool:
    return compute_background_fraction(image) >= _MIN_DOCUMENT_BACKGROUND


def _get_min_thickness(scale: float, is_first_pass: bool) -> int:
    """Return the thickness in cells below which text needs a larger scale."""
    if is_first_pass:
        # Enlarging a small image does not sharpen its spaces.
        return round(_MIN_ACCURATE_THICKNESS * max(scale, 1))
    # A large scan has some thin marks at every scale.
    if scale < _MIN_UNPROBED_SCALE:
        return _MIN_RESOLVED_THICKNESS
    return _MIN_ACCURATE_THICKNESS


def _has_mostly_small_text(
    centers: np.ndarray, is_small: np.ndarray, is_confident: np.ndarray
) -> bool:
    """Compare the cells in thin centers with those on thick centers' edges.

    Both grow with the text's length, so a headline cannot outweigh a page.
    """
    cores = cv2.erode(centers, None)
    large_count = int(np.count_nonzero(cores > cv2.erode(cores, None)))
    return bool(
        np.count_nonzero(is_small)
        >= max(_MIN_SMALL_TO_LARGE_RATIO * large_count, _MIN_SMALL_CELLS)
        or np.count_nonzero(is_small & is_confident) >= _SUFFICIENT_SMALL_CELLS
    )


def _estimate_with_probes(
    detect: Detect,
    image: np.ndarray,
    resized: np.ndarray,
    text_mask: np.ndarray,
    scale: float,
) -> float:
    """Return the scale for small text outside ``text_mask``, or else 0."""
    probe_scale = scale
    while probe_scale < _MIN_UNPROBED_SCALE:
        probe_scale = min(_PROBE_STEP * probe_scale, _MAX_PROBE_SCALE)
        probe = build_probe(image, resized, text_mask, probe_scale)
        if probe is None:
            continue
        detections = detect(probe.image)
        heights, scores = [], []
        for polygon, score in zip(
            detections.polygons, detections.scores, strict=True
        ):
            center, sides, _ = cv2.minAreaRect(polygon)
            height = min(sides) / probe_scale
            is_missed = height * scale < _MAX_MISSED_HEIGHT
            if is_missed and not probe.may_be_fragment(center, min(sides)):
                heights.append(height)
                scores.append(score)
        if len(scores) > 1 or (scores and scores[0] >= _MIN_SINGLE_SCORE):
            return float(_TARGET_HEIGHT / np.median(heights))
    return 0
