"""Merging of the detections from two scales of an image."""

from typing import NamedTuple

import numpy as np
import shapely

from kac_runtime.detections import Detections

# The same text at both scales; the larger scale's outline is more precise.
_MIN_SAME_IOU = 0.6
# Text this much thinner that fills this much of a detection is a paragraph.
_MAX_THIN_RATIO, _MIN_THIN_FILL = 0.45, 0.2
# Thinner text is selected only with a high score, if the other scale has none.
_MIN_MISSED_SCORE, _MAX_MISSED_FILL = 0.95, 0.1
# A detection this far inside one of the larger scale is a fragment of it. Its
# fragments replace that one only if they fill this much of it.
_MIN_FRAGMENT_OVERLAP, _MIN_REPLACED_FILL = 0.7, 0.8


class ThicknessLimits(NamedTuple):
    """The minimum thickness of the detections taken from a smaller scale.

    Thickness is area over perimeter: a quarter of a square's height, and half
    of a long line's.

    Attributes:
        preferred: For replacing the larger scale's detections.
        missed: For text that the larger scale did not detect.
    """

    preferred: float
    missed: float


def merge_detections(
    low_scale: Detections,
    high_scale: Detections,
    limits: ThicknessLimits,
    max_thickness: float,
) -> Detections:
    """Take large text from the smaller scale, since a larger one splits it.

    Args:
        low_scale: The detections at the smaller scale, in image pixels.
        high_scale: Those at the larger scale, also in image pixels.
        limits: Those of ``low_scale``, in image pixels.
        max_thickness: The thickness above which the larger scale's outline is
            inaccurate, so that it never replaces the smaller scale's.
    """
    coarse = _build_polygons(low_scale)
    coarse_areas = shapely.area(coarse)
    coarse_thickness = coarse_areas / shapely.length(coarse)
    is_large = coarse_thickness >= limits.preferred
    is_confident = (low_scale.scores >= _MIN_MISSED_SCORE) & (
        coarse_thickness >= limits.missed
    )
    is_selected = is_large | is_confident
    if not is_selected.any():
        return high_scale
    fine = _build_polygons(high_scale)
    rows, columns = shapely.STRtree(fine).query(coarse[is_selected])
    rows = np.flatnonzero(is_selected)[rows]
    overlaps = shapely.area(shapely.intersection(coarse[rows], fine[columns]))
    fine_areas = shapely.area(fine[columns])
    fine_thickness = fine_areas / shapely.length(fine[columns])

    ious = overlaps / (coarse_areas[rows] + fine_areas - overlaps)
    is_duplicate = (ious > _MIN_SAME_IOU) & (fine_thickness <= max_thickness)
    is_selected[rows[is_duplicate]] = False
    all_overlaps = np.bincount(rows, overlaps, len(coarse))
    is_selected &= is_large | (all_overlaps < _MAX_MISSED_FILL * coarse_areas)
    is_thin = fine_thickness < _MAX_THIN_RATIO * coarse_thickness[rows]
    thin_areas = np.bincount(rows, overlaps * is_thin, len(coarse))
    is_selected &= thin_areas < _MIN_THIN_FILL * coarse_areas

    def compute_fine_fills() -> np.ndarray:
        areas = np.bincount(columns, overlaps * is_selected[rows], len(fine))
        return areas / shapely.area(fine)

    is_lossy_fragment = (
        (overlaps > _MIN_FRAGMENT_OVERLAP * coarse_areas[rows])
        & (compute_fine_fills()[columns] < _MIN_REPLACED_FILL)
        & (fine_thickness <= max_thickness)
    )
    is_selected[rows[is_lossy_fragment]] = False

    coarse_indices = np.flatnonzero(is_selected)
    fine_indices = np.flatnonzero(compute_fine_fills() < 0.5)
    return Detections(
        [low_scale.polygons[index] for index in coarse_indices]
        + [high_scale.polygons[index] for index in fine_indices],
        np.concatenate(
            (low_scale.scores[coarse_indices], high_scale.scores[fine_indices])
        ),
    )


def _build_polygons(detections: Detections) -> np.ndarray:
    return np.array(list(map(shapely.Polygon, detections.polygons)), object)
