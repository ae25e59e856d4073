"""Hostile actions on random small settings, with every step checked. It needs Linux.

python -m envs_tests.soak [--steps N] [--episodes N] [--seed S]
"""

import faulthandler
import mmap
import sys
import time
from pathlib import Path

import click
from numba.core import event

from envs_tests.soak import rounds


class MemoryWatch(event.Listener):
    """The resident memory's growth, over the rounds in which nothing was compiled or imported.

    The first rounds load kernels, and the allocator holds on to what a large round freed. So it
    compares the lowest level of the latest rounds with the lowest just after those first ones.
    """

    ROUNDS = 20

    def __init__(self):
        self.growth, self._levels, self._last = 0.0, [0.0], None
        self._n_modules = 0

    def on_start(self, event):
        self._last = None

    on_end = on_start

    def measure(self):
        now = int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE / 1e6
        if self._n_modules != len(sys.modules):
            self._n_modules, self._last = len(sys.modules), None
        self._levels.append(self._levels[-1] + now - (self._last or now))
        self._last = now
        if settled := self._levels[self.ROUNDS :]:
            self.growth = min(settled[-self.ROUNDS :]) - min(settled[: self.ROUNDS])
        return self.growth


@click.command(context_settings={"show_default": True}, help=__doc__)
@click.option("--steps", default=100_000_000, help="Coverage steps, at least.")
@click.option("--episodes", default=1_000_000, help="Allocation episodes, at least.")
@click.option("--seed", default=0)
@click.option("--first-round", default=0)
@click.option("--worlds", default=1024, help="The size of a round's batch.")
@click.option("--length", default=140, help="Steps in a round of coverage.")
@click.option("--patience", default=300.0, help="Seconds after which a round counts as hung.")
@click.option("--allowance", default=50.0, help="Megabytes by which the memory may grow.")
def main(steps, episodes, seed, first_round, worlds, length, patience, allowance):
    faulthandler.enable()
    memory = MemoryWatch()
    event.register("numba:compile", memory)
    for family, wanted, unit in (
        ("coverage", steps, "steps"),
        ("allocation", episodes, "episodes"),
    ):
        count, number, began = 0, first_round, time.process_time()
        sizes = f"--steps {int(family == 'coverage')} --episodes {int(family == 'allocation')}"
        while count < wanted:
            # Said beforehand, since nothing can be said after a crash or a hang.
            replay = f"{sizes} --seed {seed} --worlds {worlds} --length {length}"
            progress = f"{count / wanted:4.0%} {memory.growth:+4.0f} MB"
            click.echo(f"{progress}  {replay} --first-round {number}", err=True)
            faulthandler.dump_traceback_later(patience, exit=True)
            count += rounds.play_round(family, seed, number, worlds, length)
            number += 1
            if memory.measure() > allowance:
                raise click.ClickException(f"The memory has grown by {memory.growth:.0f} MB.")
        click.echo(
            f"{family}: no fault in {count:,} {unit} of "
            f"{number - first_round:,} rounds, in {time.process_time() - began:.0f} CPU seconds"
        )
    faulthandler.cancel_dump_traceback_later()
    click.echo(f"memory: {memory.growth:+.0f} MB")


if __name__ == "__main__":
    main()
