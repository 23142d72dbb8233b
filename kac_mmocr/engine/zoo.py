"""``kac://NAME`` as the address of a checkpoint in the model zoo."""

from pathlib import Path
from typing import Any

from mmengine.runner import CheckpointLoader

from kac_mmocr.resources import WEIGHTS_DIRECTORY
from kac_runtime import InputError

ZOO_SCHEME = 'kac://'


def resolve_zoo_checkpoint(name: str) -> Path:
    """Return the checkpoint of a zoo model, such as ``general``.

    Raises:
        InputError: The name is unknown, or its checkpoint is not installed.
    """
    # Every install has all of the configs, but a wheel has few checkpoints.
    names = sorted(path.stem for path in WEIGHTS_DIRECTORY.glob('*.py'))
    if name not in names:
        raise InputError(
            f'the zoo has no model {name!r}; it has {", ".join(names)}'
        )
    path = WEIGHTS_DIRECTORY / f'{name}.pth'
    if not path.is_file():
        raise InputError(
            f'{ZOO_SCHEME}{name} is not part of this install. Copy '
            f'weights/{path.name} from the kac-mmocr git repository to '
            f"{WEIGHTS_DIRECTORY}, or give that file's path instead."
        )
    return path


@CheckpointLoader.register_scheme(prefixes=ZOO_SCHEME)
def load_from_zoo(filename: str, map_location: Any = None) -> dict:
    """Load a zoo checkpoint, with the config beside it as its own.

    That config has the current decoder settings, which can then change without
    another version of the checkpoint.
    """
    path = resolve_zoo_checkpoint(filename.removeprefix(ZOO_SCHEME))
    checkpoint = CheckpointLoader.load_checkpoint(str(path), map_location)
    checkpoint['meta']['cfg'] = path.with_suffix('.py').read_text()
    return checkpoint
