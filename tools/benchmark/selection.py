"""The time that automatic scale selection adds on a whole split of photos.

Each photo runs once, so the times include the setup for each new input size.
"""

import time
from argparse import ArgumentParser, Namespace

from kac_runtime import Detector, load_image

from .accuracy import read_split
from .options import add_data_option, add_model_option


def add_arguments(parser: ArgumentParser) -> None:
    """Add the arguments."""
    add_data_option(parser)
    add_model_option(parser)
    parser.add_argument('--split', default='test')


def run_benchmark(args: Namespace) -> dict:
    """Return each policy's milliseconds per photo, and their ratio."""
    detectors = [
        (policy, Detector(args.model, scale_selection=policy))
        for policy in ('auto', 'single')
    ]
    images = read_split(args.data, args.split)
    seconds = dict(auto=0.0, single=0.0)
    for image in images:
        pixels = load_image(image.path)
        # The first detector to run pays for the cold processor caches.
        detectors.reverse()
        for policy, detector in detectors:
            start = time.perf_counter()
            detector(pixels)
            seconds[policy] += time.perf_counter() - start
    return dict(
        image_count=len(images),
        milliseconds={
            policy: round(1000 * total / len(images), 1)
            for policy, total in seconds.items()
        },
        ratio=round(seconds['auto'] / seconds['single'], 3),
    )
