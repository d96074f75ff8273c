"""How many programs a second `unview fuzz` tries on one core."""

import statistics
import time

import click
from unview.equivalence import fuzz, programs
from unview.equivalence.fuzzing.campaign import generate
from unview.ir import parse


@click.command()
@click.option("-p", "--passes", default="default", show_default=True)
@click.option("--examples", type=click.IntRange(1), default=2000, show_default=True)
def main(passes: str, examples: int) -> None:
    """Time a campaign, and describe its programs."""
    fuzz(passes, examples=10, seed=1)  # imports and caches
    started = time.process_time()
    campaign = fuzz(passes, examples=examples)
    seconds = time.process_time() - started
    sizes = [
        len(parse(program.text).walk())
        for batch in range(10)
        for program in generate(programs(), 0, batch)
    ]
    count = campaign.programs
    rewrites = campaign.applied.total() / count
    print(f"{count} programs in {seconds:.1f} s of CPU time: {count / seconds:.0f} a second")
    print(f"{statistics.mean(sizes):.0f} ops and {rewrites:.1f} rewrites a program")
    print(f"{len(campaign.findings)} findings")


if __name__ == "__main__":
    main()
