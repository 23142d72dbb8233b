"""Run one benchmark and print its results as JSON."""

import argparse
import json
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from importlib import import_module

from kac_runtime import InputError

# Each module has `add_arguments(parser)` and `run_benchmark(args) -> dict`.
BENCHMARKS = (
    'accuracy',
    'augmentation',
    'decoding',
    'detection',
    'kacm',
    'order',
    'reading',
    'scales',
    'scaling',
    'scoring',
    'screenshots',
    'selection',
    'startup',
    'synthtext',
    'training',
    'transfer',
)


def main(argv: Sequence[str] | None = None) -> None:
    """Import only the selected benchmark, and pass it the other arguments."""
    selector = argparse.ArgumentParser('python -m tools.benchmark')
    selector.add_argument('name', choices=BENCHMARKS)
    selector.add_argument(
        'arguments', nargs=argparse.REMAINDER, help='see NAME --help'
    )
    selection = selector.parse_args(argv)
    benchmark = import_module(f'.{selection.name}', __package__)
    parser = argparse.ArgumentParser(
        f'{selector.prog} {selection.name}', description=benchmark.__doc__
    )
    benchmark.add_arguments(parser)
    args = parser.parse_args(selection.arguments)
    try:
        # MMEngine logs to stdout, which is reserved for the JSON.
        with redirect_stdout(sys.stderr):
            results = benchmark.run_benchmark(args)
    except InputError as error:
        parser.exit(1, f'{parser.prog}: {error}\n')
    print(json.dumps(results, indent=2))


if __name__ == '__main__':
    main()
