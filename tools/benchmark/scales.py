"""Word precision and recall by text height and page aspect ratio."""

from argparse import ArgumentParser, Namespace
from itertools import product

from kac_runtime import Detector

from .documents import render_page
from .options import add_model_option
from .transfer import score_documents

_TEXT_HEIGHTS = (8, 12, 24, 60, 150, 220, 300, 600)
_ASPECT_RATIOS = ((1, 20), (1, 4), (1, 1), (4, 1), (20, 1))


def add_arguments(parser: ArgumentParser) -> None:
    """Add the arguments."""
    add_model_option(parser)
    parser.add_argument(
        '--text-heights',
        nargs='+',
        type=int,
        default=_TEXT_HEIGHTS,
        metavar='PIXELS',
        help='default: %(default)s',
    )


def run_benchmark(args: Namespace) -> dict:
    """Return percentages by text height, then aspect ratio and heading."""
    detector = Detector(args.model)
    results: dict = {height: {} for height in args.text_heights}
    for height, aspect_ratio, has_heading in product(
        args.text_heights, _ASPECT_RATIOS, (False, True)
    ):
        name = '{}:{}'.format(*aspect_ratio) + ' with heading' * has_heading
        page = render_page(height, aspect_ratio, has_heading)
        results[height][name] = score_documents(detector, [page])
    return results
