"""The options of the ``kac-detect`` command."""

import argparse
from pathlib import Path

from .inference.engines import ENGINE_NAMES
from .inference.model_settings import LEVELS, SCALE_SELECTIONS

_COMMAND_OPTIONS = 'images', 'json', 'draw', 'crops', 'labels', 'label_format'


class _VersionAction(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object) -> None:
        # Imported late, to keep it out of the start-up time.
        from importlib.metadata import version

        print(parser.prog, version('kac-mmocr'))
        parser.exit()


def build_parser() -> argparse.ArgumentParser:
    """Return the parser."""
    parser = argparse.ArgumentParser(
        prog='kac-detect',
        description='Detect text in images, as polygons in their upright '
        'pixels. Sizes and thresholds default to those of the model.',
        epilog='The exit status is 1 if any image failed, and 2 if the '
        'model or an option is invalid.',
    )
    add = parser.add_argument
    add(
        'images',
        nargs='+',
        metavar='IMAGES',
        help='files and directories, or - for standard input',
    )
    add(
        '--version',
        action=_VersionAction,
        nargs=0,
        default=argparse.SUPPRESS,
        help='print the version and exit',
    )
    add(
        '--model',
        help='general (default) or words, which are for research only; or a '
        'file from `kac export`. tiny and lines are general at one level.',
    )
    add('--level', choices=LEVELS, help="default: word, or the model's own")

    add = parser.add_argument_group('output').add_argument
    add(
        '--recognize',
        action='store_true',
        help='read the text and print it line by line; needs the ocr extra',
    )
    add('--json', action='store_true', help='print a JSON line per page')
    add('--draw', type=Path, metavar='DIR', help='save images with outlines')
    add('--crops', type=Path, metavar='DIR', help='save rectified crops')
    add(
        '--labels',
        type=Path,
        metavar='DIR',
        help='save label files to correct in a labeling tool',
    )
    add(
        '--label-format',
        # Importing LABEL_FORMATS would add to the start-up time.
        choices=('labelme', 'paddleocr', 'coco'),
        help='the format of --labels (default: labelme)',
    )
    add(
        '--boxes',
        action='store_const',
        const=True,
        help='output rotated boxes',
    )

    add = parser.add_argument_group('detection').add_argument
    add(
        '--scale-selection',
        choices=SCALE_SELECTIONS,
        help='add the scales that the text needs, or run once',
    )
    add('--min-short-side', type=int, metavar='N', help='enlarge up to this')
    add(
        '--max-long-side',
        type=int,
        metavar='N',
        help='reduce to this; defaults to a single scale',
    )
    add('--tile', action='store_true', help='run at full size, in tiles')
    add(
        '--pixel-threshold',
        type=float,
        metavar='T',
        help='minimum peak height in the distance map, with the '
        'watershed decoder; other decoders binarize the map at T',
    )
    add('--score-threshold', type=float, metavar='T', help='minimum score')

    add = parser.add_argument_group('hardware').add_argument
    add(
        '--threads', type=int, metavar='N', help='default: every available CPU'
    )
    add('--device', default='cpu', help='cpu (default), cuda or cuda:N')
    add('--engine', choices=ENGINE_NAMES, help="default: the device's fastest")
    return parser


def select_detector_options(args: argparse.Namespace) -> dict:
    """Return the parsed options that are arguments of ``Detector``."""
    return {k: v for k, v in vars(args).items() if k not in _COMMAND_OPTIONS}
