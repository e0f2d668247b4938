"""Reproduce the results of Coq (2008) and Suzuki (2010): print tables, and save plots."""

import argparse
import math
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from icsel._optional import require
from icsel.papers._expected import agrees, expected
from icsel.papers._experiments import SIZES, Measure, experiments, repeat
from icsel.papers._plots import figures
from icsel.papers._tables import tables

_REPS_IN_PART = 1_000


def main(arguments: Sequence[str] | None = None) -> int:
    """Return the exit status: 1 if a figure differs from its expected value."""
    parser = argparse.ArgumentParser(prog="python -m icsel.papers", description=__doc__)
    parser.add_argument(
        "--out", type=Path, default="figures", help="folder for the plots (figures)"
    )
    parser.add_argument("--reps", type=int, default=10_000, help="replications (10000)")
    parser.add_argument("--largest", type=int, choices=SIZES, default=SIZES[-1], help="largest n")
    parser.add_argument("--seed", type=int, default=0, help="of the random samples (0)")
    options = parser.parse_args(arguments)
    if options.reps < 100 or options.seed < 0:
        parser.error("--reps must be at least 100, and --seed at least 0")
    try:
        require("matplotlib", extra="plot,progress", purpose=parser.prog)
        tqdm = require("tqdm", extra="plot,progress", purpose=parser.prog).tqdm
        options.out.mkdir(parents=True, exist_ok=True)
    except (ModuleNotFoundError, OSError) as error:
        parser.error(str(error))

    listed, rng = experiments(options.largest), np.random.default_rng(options.seed)
    n_parts = math.ceil(options.reps / _REPS_IN_PART)
    part = math.ceil(options.reps / n_parts)
    measures: list[Measure] = []
    total = n_parts * sum(cost for _, cost in listed)
    with tqdm(total=total, bar_format="{l_bar}{bar}| {elapsed}<{remaining}") as bar:

        def parts(cost: int) -> Iterator[int]:
            for _ in range(n_parts):
                yield part
                bar.update(cost)

        for experiment, cost in listed:
            measures += repeat(experiment, parts(cost), rng)

    reps = part * n_parts
    print(*tables(measures, reps), sep="\n")
    for name, figure in figures(measures):
        figure.savefig(options.out / f"{name}.png", dpi=120)
    verdicts = [agrees(each, other, reps) for each in measures if (other := expected(each))]
    print(
        f"{sum(verdicts)} of {len(verdicts)} figures from {reps:,} replications are within four "
        f"standard errors of the [expected] values.\nThe plots are in {options.out.resolve()}"
    )
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
