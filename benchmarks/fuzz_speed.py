"""How many programs a second `unview fuzz` tries on one core. Run: python benchmarks/fuzz_speed.py"""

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
    fuzz(passes, examples=10, seed=1)  # imports and caches
    started = time.process_time()
    campaign = fuzz(passes, examples=examples)
    seconds = time.process_time() - started
    sizes = [
        len(parse(program.text).walk())
        for batch in range(10)
        for program in generate(programs(), 0, batch)
    ]
    print(
        f"{campaign.programs} programs in {seconds:.1f} s of CPU time: {campaign.programs / seconds:.0f} a second"
    )
    print(
        f"{statistics.mean(sizes):.0f} ops and {campaign.applied.total() / campaign.programs:.1f} rewrites a program"
    )
    print(f"{len(campaign.findings)} findings")


if __name__ == "__main__":
    main()
