"""How many programs a second `unview fuzz` tries on one core."""

import os
import statistics

import click
from unview.equivalence import fuzz, programs
from unview.equivalence.fuzzing.campaign import generate
from unview.ir import parse


def cpu_seconds() -> float:
    """The CPU time of this process, and of the tools that it has run."""
    times = os.times()
    return times.user + times.system + times.children_user + times.children_system


@click.command()
@click.option("-p", "--passes", default="default", show_default=True)
@click.option("--against", metavar="COMMAND", help="Time this command instead.")
@click.option("--one-at-a-time", is_flag=True, help="Start COMMAND for each program.")
@click.option("--examples", type=click.IntRange(1), default=2000, show_default=True)
def main(passes: str, against: str | None, one_at_a_time: bool, examples: int) -> None:
    """Time a campaign, and describe its programs."""
    fuzz(passes, against=against, examples=10, seed=1)  # imports and caches
    started = cpu_seconds()
    search_ends = []  # shrinking follows the last report of progress
    campaign = fuzz(
        passes,
        against=against,
        examples=examples,
        one_at_a_time=one_at_a_time,
        progress=lambda _: search_ends.append(cpu_seconds()),
    )
    count, seconds = campaign.programs, search_ends[-1] - started
    print(f"{count} programs in {seconds:.1f} s of CPU time: {count / seconds:.0f} a second")
    if against is None:
        sizes = [
            len(parse(program.text).walk())
            for batch in range(10)
            for program in generate(programs(), 0, batch)
        ]
        rewrites = campaign.applied.total() / count
        print(f"{statistics.mean(sizes):.0f} ops and {rewrites:.1f} rewrites a program")
    print(f"{campaign.rewritten} rewritten, {len(campaign.findings)} findings")


if __name__ == "__main__":
    main()
