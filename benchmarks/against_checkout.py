"""Our side of each row of speed.py, against the same row in another checkout.

    python benchmarks/against_checkout.py ../release [--only WORD] [--rounds N]

The other checkout needs its own `.venv`. The two processes take turns on one core.
"""

import argparse
import contextlib
import subprocess
import sys
from pathlib import Path

SERVER = """
import functools, os, sys
import speed
from coreset_baselines.timing import race

rows = {label: functools.cache(ours) for label, ours, *_ in speed.rows(None)}
cores = os.sched_getaffinity(0)
print("|".join(rows), flush=True)
for line in sys.stdin:
    os.sched_setaffinity(0, cores if "threads" in line else {max(cores)})
    print(race({"ours": rows[line.strip()]()[0]}, 0.15)["ours"], flush=True)
"""


def ask(server, label):
    print(label, file=server.stdin, flush=True)
    return float(server.stdout.readline())


def main(other, only, rounds):
    sides = (
        (sys.executable, Path(__file__).parent),
        (other / ".venv/bin/python", other / "benchmarks"),
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with contextlib.ExitStack() as stack:
        servers = [
            stack.enter_context(subprocess.Popen([python, "-c", SERVER], cwd=folder, **pipes))
            for python, folder in sides
        ]
        ours, theirs = (server.stdout.readline().strip().split("|") for server in servers)
        print("| row | steps/s | in the other | ratio |\n|---|--:|--:|--:|")
        for label in (
            each for each in ours if each in theirs and any(word in each for word in only)
        ):
            laps = [[ask(server, label) for server in servers] for _ in range(rounds)]
            here, there = map(max, zip(*laps, strict=True))
            print(f"| {label} | {here:,.0f} | {there:,.0f} | {here / there:.2f} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("other", type=lambda path: Path(path).resolve())
    parser.add_argument("--only", nargs="+", default=[""], help="rows with one of these words")
    parser.add_argument("--rounds", type=int, default=4)
    main(**vars(parser.parse_args()))
