"""The scales at which the network runs, so that text of any size is found.

A scale is network input pixels per image pixel. The network detects text from
about 12 to 150 input pixels high. The first pass is at the model's usual size.
A smaller scale runs if its maps suggest larger text, and larger scales run
where the maps or a probe show smaller text.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from kac_runtime.detections import Detections
from kac_runtime.postprocessing.regions import Size

from .merging import ThicknessLimits, merge_detections
from .model_settings import ModelSettings
from .resize import SIZE_DIVISOR, resize_image
from .text_size import (
    PassRequest,
    is_mostly_vertical,
    may_be_filled_by_text,
    may_have_large_text,
    select_next_pass,
)
from .tiling import (
    Predict,
    predict_content_maps,
    predict_tiled_maps,
    refine_maps,
)

# More adds no detail, and makes an icon's or a cropped word's text too large.
_MAX_FIRST_SCALE = 3
# Enough for text 8 pixels high.
_MAX_SCALE = 2
# Twice the sides of a 1000 x 20000 page; the input alone takes 240 MB.
_MAX_ENLARGED_PIXELS = 80_000_000
# Between passes for small text. A smaller step is not worth a pass, and a
# larger one skips text sizes.
_MIN_STEP, _MAX_STEP = 1.25, 4
# From this scale on, a pass is stretched along the text at an equal pixel
# count. The network otherwise misses the spaces between the smallest words.
_MIN_STRETCHED_SCALE, _MAX_STRETCH = 1.6, 1.25
# The pass for large text. Its text heights overlap the first pass's.
_COARSE_SCALE = 1 / 6
_TYPICAL_SIDES, _TYPICAL_COARSE_SIDE = range(576, 1281), 128
# These were set on rendered pages, and on training and validation photos.
# They are in a pass's input pixels.
_DEFAULT_LIMITS = ThicknessLimits(preferred=7, missed=2.5)
_COARSE_LIMITS = ThicknessLimits(preferred=20, missed=7)
_THUMBNAIL_LIMITS = ThicknessLimits(preferred=7, missed=7)
# The network may split text that is thicker than the first, and underestimates
# the outline of text thicker than the second.
_MIN_SPLIT_THICKNESS, _MAX_ACCURATE_THICKNESS = 14, 50
# The short side and the padding of the pass for text that fills the image.
_THUMBNAIL_SIDE, _THUMBNAIL_PADDING = 48, 24


class ScalePrediction(NamedTuple):
    """A network input's (height, width), and its 2 x H' x W' maps.

    Attributes:
        limits: Which of its detections are merged into a larger scale's.
    """

    size: Size
    maps: np.ndarray
    limits: ThicknessLimits = _DEFAULT_LIMITS


def detect_text(
    predict: Predict,
    settings: ModelSettings,
    image: np.ndarray,
) -> Detections:
    """Run ``predict_scales`` and ``decode_scales`` on an image."""
    predictions = predict_scales(predict, settings, image)
    image_size = image.shape[0], image.shape[1]
    return decode_scales(settings, predictions, image_size)


def predict_scales(
    predict: Predict,
    settings: ModelSettings,
    image: np.ndarray,
    *,
    limit_enlargement: bool = True,
) -> list[ScalePrediction]:
    """Return the maps at each selected scale, from the smallest scale up.

    Args:
        predict: One head. Under 'auto', large inputs reach it in tiles.
        settings: The settings of that network's head.
        image: The original H x W x 3 uint8 RGB image.
        limit_enlargement: Whether 'auto' may lower ``min_short_side`` for a
            small image.
    """
    rule = settings.resize
    if settings.scale_selection == 'single':
        resized = rule(image)
        return [ScalePrediction(resized.shape[:2], predict(resized))]
    if limit_enlargement:
        limit = _MAX_FIRST_SCALE * min(image.shape[:2])
        rule = replace(rule, min_short_side=min(rule.min_short_side, limit))
    return list(_predict_auto_scales(predict, settings, image, rule(image)))


def decode_scales(
    settings: ModelSettings,
    predictions: list[ScalePrediction],
    image_size: Size,
) -> Detections:
    """Decode ``predict_scales``'s result, in image pixels."""
    finest = predictions[-1]
    detections = settings.decode(finest.maps, finest.size, image_size)
    for high, low in pairwise(reversed(predictions)):
        low_scale = _compute_thickness_scale(low, image_size)
        high_scale = _compute_thickness_scale(high, image_size)
        preferred_thickness = max(
            low.limits.preferred / low_scale, _MIN_SPLIT_THICKNESS / high_scale
        )
        detections = merge_detections(
            settings.decode(low.maps, low.size, image_size),
            detections,
            ThicknessLimits(
                preferred_thickness, low.limits.missed / low_scale
            ),
            _MAX_ACCURATE_THICKNESS / high_scale,
        )
    return detections


def _compute_thickness_scale(
    prediction: ScalePrediction, image_size: Size
) -> float:
    """Return the smaller of a pass's two scales, which is across the text."""
    return float(np.divide(prediction.size, image_size).min())


def _predict_auto_scales(
    predict: Predict,
    settings: ModelSettings,
    image: np.ndarray,
    resized: np.ndarray,
) -> Iterator[ScalePrediction]:
    """Yield the passes of 'auto'; ``resized`` is the first pass's input."""

    def detect_in_probe(probe: np.ndarray) -> Detections:
        size = probe.shape[0], probe.shape[1]
        return settings.decode(predict(probe), size, size)

    predict_content = partial(
        predict_tiled_maps, partial(predict_content_maps, predict)
    )
    maps = predict_tiled_maps(predict, resized)
    if may_have_large_text(resized, maps):
        yield from _predict_smaller_scales(predict, resized, maps)
    long_side = max(image.shape[:2])
    pixel_count = image.shape[0] * image.shape[1]
    scale, request = max(resized.shape[:2]) / long_side, PassRequest(0)
    max_scale = np.clip(
        (_MAX_ENLARGED_PIXELS / pixel_count) ** 0.5,
        1,
        # A small image, which the first pass enlarges, can still be stretched.
        max(_MAX_SCALE, _compute_min_next_scale(scale, long_side)),
    )
    while True:
        yield ScalePrediction(resized.shape[:2], maps)
        min_next_scale = _compute_min_next_scale(scale, long_side)
        if max_scale < min_next_scale:
            return
        if request.scale < min_next_scale:
            request = select_next_pass(
                detect_in_probe,
                image,
                resized,
                maps,
                scale,
                is_first_pass=not request.scale,
            )
        if request.scale < min_next_scale:
            return
        scale = min(request.scale, max_scale, _MAX_STEP * scale)
        stretch = np.clip(scale / _MIN_STRETCHED_SCALE, 1, _MAX_STRETCH)
        if is_mostly_vertical(maps):
            stretch = 1 / stretch
        resized = _rescale_image(image, scale, stretch)
        maps = (
            predict_content(resized)
            if request.box is None
            else refine_maps(predict_content, resized, request.box, maps)
        )


def _predict_smaller_scales(
    predict: Predict, resized: np.ndarray, maps: np.ndarray
) -> Iterator[ScalePrediction]:
    """Yield the passes for large text, from the first pass's input."""
    coarse = _build_coarse_input(resized)
    size = coarse.shape[0], coarse.shape[1]
    if min(size) > _THUMBNAIL_SIDE and may_be_filled_by_text(resized, maps):
        yield _predict_thumbnail(predict, resized)
    yield ScalePrediction(
        size, predict_tiled_maps(predict, coarse), _COARSE_LIMITS
    )


def _build_coarse_input(resized: np.ndarray) -> np.ndarray:
    """Reduce the first pass's input, to a constant size if it is typical.

    OpenVINO takes twice as long for so small an input if its size changes.
    """
    if all(side in _TYPICAL_SIDES for side in resized.shape[:2]):
        return resize_image(
            resized, _TYPICAL_COARSE_SIDE, _TYPICAL_COARSE_SIDE
        )
    return _rescale_image(resized, _COARSE_SCALE)


def _compute_min_next_scale(scale: float, long_side: int) -> float:
    # The margin allows for rounding to the size divisor.
    return _MIN_STEP * scale + SIZE_DIVISOR / long_side


def _predict_thumbnail(predict: Predict, image: np.ndarray) -> ScalePrediction:
    """Predict on a padded thumbnail, since the network needs some context."""
    padding = _THUMBNAIL_PADDING
    scale = _THUMBNAIL_SIDE / min(image.shape[:2])
    height, width = (
        round((scale * side + 2 * padding) / SIZE_DIVISOR) * SIZE_DIVISOR
        - 2 * padding
        for side in image.shape[:2]
    )
    padded = cv2.copyMakeBorder(
        resize_image(image, height, width),
        *[padding] * 4,
        cv2.BORDER_REPLICATE,
    )
    maps = predict(padded)
    margin = padding * maps.shape[1] // len(padded)
    return ScalePrediction(
        (height, width),
        maps[:, margin:-margin, margin:-margin].copy(),
        _THUMBNAIL_LIMITS,
    )


def _rescale_image(
    image: np.ndarray, scale: float, stretch: float = 1
) -> np.ndarray:
    """Scale x by ``scale * stretch``, and y by ``scale / stretch``."""
    height, width = (
        max(round(scale * side / SIZE_DIVISOR), 1) * SIZE_DIVISOR
        for side in (image.shape[0] / stretch, image.shape[1] * stretch)
    )
    return resize_image(image, height, width)
