"""Text detection with an exported model."""

import os
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from .arrangement import Reader, Recognize, arrange_detections
from .detections import Detections
from .errors import InputError
from .inference.cpu_count import count_available_cpus
from .inference.engines import UnreadableModelError, load_engine
from .inference.model_selection import (
    INCLUDED_MODELS,
    HeadSelector,
    resolve_model,
)
from .inference.scales import decode_scales, predict_scales
from .inference.tiling import Predict, predict_tiled_maps
from .io.images import Page, Source, format_source_name, split_pages
from .io.pages import MAX_PIXELS
from .io.streaming import (
    expand_directories,
    is_directory,
    iterate_pages,
    map_in_threads,
    track_progress,
)

# Without tiles, activations take about 200 bytes per pixel.
MAX_UNTILED_PIXELS = 4096 * 4096


class Outcome(NamedTuple):
    """The result for one streamed page: detections or an error."""

    source: Source
    detections: Detections | None
    error: InputError | None


class Detector:
    """Detect text in images. An instance is thread-safe and picklable.

    An option left at None takes the value that the model was exported with.

    Args:
        model: 'general' (the default), 'words', or a file that ``kac export``
            wrote. 'tiny' and 'lines' are 'general' at the word and line level.
            The included models are for non-commercial research only.
        level: 'word' or 'line'. None is words from a two-level file, and
            otherwise what the model detects.
        engine: 'openvino' or 'onnxruntime'; None is the device's fastest.
        device: 'cpu', 'cuda' or 'cuda:N'.
        threads: The network's thread count; None is every available CPU.
        scale_selection: 'auto' adds the scales that the text needs, and
            'single' runs once. ``max_long_side`` or ``tile`` makes 'single'
            the default.
        min_short_side: A smaller image is enlarged to this, within
            ``max_long_side``.
        max_long_side: A larger image is reduced to this.
        tile: Run on tiles, and reduce only if ``max_long_side`` is given.
        pixel_threshold: The minimum peak height of an instance in the distance
            map. Decoders other than the watershed binarize the map at it.
        score_threshold: The minimum score of an instance.
        boxes: Return rotated boxes instead of polygons.
        recognize: True adds ``texts`` with RapidOCR's recognizer, from the
            ``ocr`` extra. A function from a list of rectified RGB crops to
            their strings replaces it. ``stream`` then uses one worker.
    """

    def __init__(
        self,
        model: str | os.PathLike | None = None,
        *,
        level: str | None = None,
        engine: str | None = None,
        device: str = 'cpu',
        threads: int | None = None,
        scale_selection: str | None = None,
        min_short_side: int | None = None,
        max_long_side: int | None = None,
        tile: bool = False,
        pixel_threshold: float | None = None,
        score_threshold: float | None = None,
        boxes: bool | None = None,
        recognize: bool | Recognize = False,
    ) -> None:
        path, default_level = resolve_model(model, level)
        name = format_source_name(model or path)
        selector = HeadSelector(level, default_level, name)
        try:
            content = path.read_bytes()
            self._network = load_engine(
                content, engine, device, threads, selector=selector
            )
        except OSError as error:
            raise InputError(
                f'the model {name} cannot be read: {error.strerror}. The '
                f'included ones are {", ".join(INCLUDED_MODELS)}.'
            ) from error
        except UnreadableModelError as error:
            raise InputError(
                f'{name} is not an ONNX model; `kac export` makes one from '
                'a checkpoint'
            ) from error
        self.level, settings = selector.select_head(self._network.metadata)
        self.tile = tile
        self._limits_enlargement = min_short_side is None
        if scale_selection is None and (tile or max_long_side is not None):
            scale_selection = 'single'
        if tile and max_long_side is None:
            max_long_side = MAX_PIXELS
        resize = _override_fields(
            settings.resize,
            min_short_side=min_short_side,
            max_long_side=max_long_side,
        )
        if min_short_side is not None and not (
            0 <= min_short_side <= resize.max_long_side
        ):
            raise InputError(
                'min_short_side must be between 0 and max_long_side, which is '
                f'{resize.max_long_side}, not {min_short_side}. Set both to '
                'enlarge images further.'
            )
        decoder = _override_fields(
            settings.decoder,
            **{settings.decoder.PIXEL_THRESHOLD: pixel_threshold},
            score_threshold=score_threshold,
            text_repr_type={True: 'quad', False: 'poly', None: None}[boxes],
        )
        self.settings = _override_fields(
            settings,
            resize=resize,
            decoder=decoder,
            scale_selection=scale_selection,
        )
        self._reader: Reader | None = None
        if recognize:
            # Imported late, to keep it out of the start-up time of detection.
            from .recognition.readers import build_reader

            self._reader = build_reader(recognize, device, threads)
        # A tiled scan takes most of a gigabyte, and a caller's recognizer may
        # not be thread-safe.
        is_sequential = tile or callable(recognize)
        thread_count = threads or count_available_cpus()
        self.worker_count = 1 if is_sequential else min(thread_count + 1, 8)

    def __call__(self, image: Source) -> Detections:
        """Detect text in one image; coordinates are its upright pixels.

        Args:
            image: A path, bytes, a binary file, a PIL image or an RGB array.

        Raises:
            InputError: The image is missing, corrupt or too large, or it has
                several pages.
        """
        name = format_source_name(image)
        if is_directory(image):
            raise InputError(f'{name} is a directory; use stream()')
        page = next(split_pages(image))
        if page.page_count > 1:
            raise InputError(
                f'{name} has {page.page_count} pages; stream() processes '
                'them all, and load_image(file, page) reads one'
            )
        return self._detect(page.get_pixels())

    def stream(
        self, images: Source | Iterable[Source], progress: bool | None = None
    ) -> Iterator[Outcome]:
        """Yield an outcome for each image or page in order, despite errors.

        Args:
            images: Images and directories, or one of them. An iterator is read
                only a few images ahead. Its arrays and PIL images are copied,
                so it may reuse a buffer; ``source`` is then the copy.
            progress: Whether to show a progress bar; None does on a terminal.
        """
        sources = expand_directories(images)
        pages = iterate_pages(sources)
        if sys.stderr.isatty() if progress is None else progress:
            pages = track_progress(pages, sources)
        yield from map_in_threads(self.detect_page, pages, self.worker_count)

    def detect_page(self, page: Page) -> Outcome:
        """Process one page of a stream; an ``InputError`` is in the result."""
        try:
            pixels = page.get_pixels()
        except InputError as error:
            return Outcome(page.source, None, error)
        try:
            detections = replace(self._detect(pixels), page=page.number)
        except InputError as error:
            message = f'{format_source_name(page.source)}: {error}'
            return Outcome(page.source, None, InputError(message))
        return Outcome(page.source, detections, None)

    def _detect(self, pixels: np.ndarray) -> Detections:
        image_size = pixels.shape[0], pixels.shape[1]
        self._validate_input_size(
            self.settings.resize.compute_input_size(*image_size)
        )
        predict: Predict = self._predict_maps
        if self.tile:
            predict = partial(predict_tiled_maps, predict)
        predictions = predict_scales(
            predict,
            self.settings,
            pixels,
            limit_enlargement=self._limits_enlargement,
        )
        detections = decode_scales(self.settings, predictions, image_size)
        return arrange_detections(detections, pixels, self.level, self._reader)

    def _validate_input_size(self, size: tuple[int, int]) -> None:
        is_tiled = self.tile or self.settings.scale_selection == 'auto'
        limit = MAX_PIXELS if is_tiled else MAX_UNTILED_PIXELS
        if size[0] * size[1] > limit:
            advice = '' if is_tiled else ', or enable tiling'
            raise InputError(
                f'a network input of {size[1]} x {size[0]} exceeds the limit '
                f'of {limit:,} pixels. Choose a smaller size{advice}.'
            )

    def _predict_maps(self, resized: np.ndarray) -> np.ndarray:
        return self._network(resized[None])[0]


def _override_fields[Settings](
    settings: Settings, **options: object
) -> Settings:
    """Return a dataclass with the options that are not None replaced."""
    fields = {k: value for k, value in options.items() if value is not None}
    try:
        return replace(settings, **fields)  # type: ignore[type-var]
    except ValueError as error:
        raise InputError(str(error)) from None
