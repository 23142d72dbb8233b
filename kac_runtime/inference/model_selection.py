"""The included models, and the file and head that the options select."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from kac_runtime.errors import InputError

from .model_settings import (
    ModelSettings,
    SettingsByLevel,
    get_level_channels,
    parse_metadata,
    validate_level,
)


class ModelSource(NamedTuple):
    """An ONNX file, and the level that it gives when none is requested.

    For a single-head file, ``default_level`` is what that head detects, or
    None if that is unknown.
    """

    path: Path
    default_level: str | None


_DIRECTORY = Path(__file__).parents[1] / 'models'
INCLUDED_MODELS = {
    'general': ModelSource(_DIRECTORY / 'general.onnx', 'word'),
    'words': ModelSource(_DIRECTORY / 'words.onnx', 'word'),
    'tiny': ModelSource(_DIRECTORY / 'general.onnx', 'word'),
    'lines': ModelSource(_DIRECTORY / 'general.onnx', 'line'),
}
DEFAULT_LEVEL = 'word'
DEFAULT_MODEL = 'general'


def resolve_model(
    model: str | os.PathLike | None, level: str | None
) -> ModelSource:
    """Look up an included name or a path; None is the default model."""
    if level is not None:
        validate_level(level)
    if model is None:
        model = DEFAULT_MODEL
    if isinstance(model, str) and model in INCLUDED_MODELS:
        return INCLUDED_MODELS[model]
    return ModelSource(Path(model), None)


@dataclass(frozen=True)
class HeadSelector:
    """Find the head that gives ``level`` in a model's metadata text."""

    level: str | None
    default_level: str | None
    # Only for error messages, so it is not part of a cache key.
    model_name: str = field(repr=False)

    def select_head(
        self, metadata: str | None
    ) -> tuple[str | None, ModelSettings]:
        """Return the head's level, if it is known, and its settings."""
        levels = parse_metadata(metadata, self.model_name)
        key = self._select_key(levels)
        return key or self.default_level, levels[key]

    def select_channels(self, metadata: str | None) -> slice:
        """Return the head's channels of the model's maps."""
        levels = parse_metadata(metadata, self.model_name)
        return get_level_channels(levels, self._select_key(levels))

    def _select_key(self, levels: SettingsByLevel) -> str | None:
        level = self.level
        if None in levels:
            if level in (None, self.default_level):
                return None
            available = (
                f'its single head detects {self.default_level}s'
                if self.default_level
                else 'it has a single head, whose level is not recorded'
            )
        else:
            level = level or self.default_level or DEFAULT_LEVEL
            if level in levels:
                return level
            available = f'its levels are {list(levels)}'
        raise InputError(
            f'{self.model_name} cannot give level {level!r}: {available}. '
            'Omit the level, or choose another model.'
        )
