"""Read whole lines with the included recognizer, whichever way is up."""

from collections.abc import Sequence
from itertools import batched
from typing import NamedTuple

import numpy as np

from kac_runtime.geometry import fit_rotated_box
from kac_runtime.postprocessing.line_grouping import TextLine
from kac_runtime.postprocessing.text_axes import TextAxes, concatenate_axes

from .alignment import align_transcript
from .crops import rectify_band
from .ppocr import CROP_HEIGHT, FRAME_WIDTH, PPOCRRecognizer, Transcript
from .segments import Segment, select_words, split_line

# Margins along and across the text, in text heights.
_MARGINS = 0.15, 0.03
# Time is proportional to the width. Narrower crops lose doubled letters.
_WIDTH_SCALE = 0.8
_MIN_FRAME_COUNT = 3
# These two bound the time and memory that a sliver or a rule would take.
_MIN_HEIGHT = 4
_MAX_FRAME_COUNT = 1024
# The number of lines that are read first, to vote on the page's orientation.
_VOTER_COUNT = 4
# A line with a lower mean probability is also read rotated by 180 degrees.
_RETRY_CONFIDENCE = 0.9
_MIN_REVERSED_CONFIDENCE = 0.8
# Crops in memory at a time come from this many lines.
_LINES_PER_CHUNK = 256


class _LineReading(NamedTuple):
    segments: list[Segment]
    transcripts: list[Transcript]
    is_reversed: bool = False

    @property
    def probabilities(self) -> np.ndarray:
        return np.concatenate([t.probabilities for t in self.transcripts])

    @property
    def confidence(self) -> float:
        return self.probabilities.sum() / max(len(self.probabilities), 1)

    @property
    def evidence(self) -> float:
        """Approximately the number of characters that are certain."""
        return float((self.probabilities**4).sum())


class LineReader(NamedTuple):
    """Read several words per crop, and find the direction of each line."""

    recognizer: PPOCRRecognizer

    def read_lines(
        self, image: np.ndarray, lines: Sequence[TextLine]
    ) -> tuple[list[TextLine], dict[int, str]]:
        """Return the lines as read, and the text of each word index.

        Polygons that are parts of one word are merged under one index.
        """
        pending = sorted(map(split_line, lines), key=_measure_length)[::-1]
        readings = self._read_both_directions(image, pending[:_VOTER_COUNT])
        pending = pending[_VOTER_COUNT:]
        if sum(r.evidence * (2 * r.is_reversed - 1) for r in readings) > 0:
            # The page is upside down. Digits and short words can read well
            # that way too, so the dissenting lines are read again.
            pending += [r.segments for r in readings if not r.is_reversed]
            pending = list(map(_reverse_segments, pending))
            readings = [r for r in readings if r.is_reversed]
        for chunk in batched(pending, _LINES_PER_CHUNK, strict=False):
            readings += self._read_both_directions(image, chunk)
        texts: dict[int, str] = {}
        size = image.shape[0], image.shape[1]
        return [_assemble_line(r, size, texts) for r in readings], texts

    def _read_both_directions(
        self, image: np.ndarray, lines: Sequence[list[Segment]]
    ) -> list[_LineReading]:
        """Read lines, and keep the better direction of the uncertain ones."""
        readings = self._read_segments(image, lines)
        uncertain = [
            index
            for index, reading in enumerate(readings)
            if reading.confidence < _RETRY_CONFIDENCE
        ]
        retries = self._read_segments(
            image, [_reverse_segments(lines[index]) for index in uncertain]
        )
        for index, retry in zip(uncertain, retries, strict=True):
            if (
                retry.confidence > _MIN_REVERSED_CONFIDENCE
                and retry.evidence > readings[index].evidence + 1
            ):
                readings[index] = retry._replace(is_reversed=True)
        return readings

    def _read_segments(
        self, image: np.ndarray, lines: Sequence[list[Segment]]
    ) -> list[_LineReading]:
        crops = [_crop_segment(image, s) for line in lines for s in line]
        transcripts = iter(self.recognizer.transcribe_crops(crops))
        return [
            _LineReading(line, [next(transcripts) for _ in line])
            for line in lines
        ]


def _measure_length(segments: list[Segment]) -> float:
    return sum(
        band.length / max(band.height, _MIN_HEIGHT) for _, band in segments
    )


def _reverse_segments(segments: list[Segment]) -> list[Segment]:
    return [segment.reverse() for segment in reversed(segments)]


def _add_margins(segment: Segment) -> Segment:
    return segment._replace(band=segment.band.add_margins(*_MARGINS))


def _crop_segment(image: np.ndarray, segment: Segment) -> np.ndarray:
    segment = _add_margins(segment)
    width = _WIDTH_SCALE * CROP_HEIGHT * _measure_length([segment])
    frame_count = np.clip(
        round(width / FRAME_WIDTH), _MIN_FRAME_COUNT, _MAX_FRAME_COUNT
    )
    return rectify_band(
        image, segment.band, (CROP_HEIGHT, int(frame_count) * FRAME_WIDTH)
    )


def _assemble_line(
    reading: _LineReading, image_size: tuple[int, int], texts: dict[int, str]
) -> TextLine:
    """Join the segments into a line, and add its words to ``texts``."""
    words = []
    for segment, transcript in zip(
        reading.segments, reading.transcripts, strict=True
    ):
        for part, text in align_transcript(_add_margins(segment), transcript):
            word = _merge_words(select_words(segment.words, part), image_size)
            texts[word.word_indices[0]] = text
            words.append(word)
    return TextLine(
        [word.word_indices[0] for word in words],
        [word.word_polygons[0] for word in words],
        concatenate_axes([word.axes for word in words])[0],
    )


def _merge_words(parts: TextLine, image_size: tuple[int, int]) -> TextLine:
    """Return one word, with the index of the longest part."""
    if len(parts.word_indices) == 1:
        return parts
    polygon = parts.compute_polygon()
    if all(len(part) == 4 for part in parts.word_polygons):
        polygon = fit_rotated_box(polygon, image_size)
    endpoints, tangents, heights = parts.axes
    return TextLine(
        [parts.word_indices[abs(np.diff(endpoints)).argmax()]],
        [polygon.clip(0, image_size[::-1]).astype(np.float32)],
        TextAxes(
            endpoints.ravel()[None, [0, -1]],
            tangents.ravel()[None, [0, -1]],
            heights.max(keepdims=True),
        ),
    )
