"""How long ten million rows take from a file to a first step, and how much memory they need.

python benchmarks/traces_load.py [ROWS [CASE ...]]
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import gymnasium as gym

import coreset_gym  # noqa: F401

# A thousand clients at once, each of whom stays for 100 frames; the rows are in order of time.
ROWS = """
    SELECT i // 1000 AS frame, i % 1000 + 1000 * ((frame + i % 1000) // 100) AS id,
        round(50 + 40 * sin(id + frame / 200), 3) AS x,
        round(50 + 40 * cos(3 * id + frame / 300), 3) AS y
    FROM range({rows}) AS numbers(i)
"""
GPS = """
    SELECT 'bus ' || id AS vehicle, TIMESTAMP '2026-03-14' + to_seconds(10 * frame + hash(x) % 5)
        AS time, round(8 + x / 1000, 6) AS lon, round(50 + y / 1000, 6) AS lat FROM ({plain})
"""
CASES = {
    "plain.csv": ("{plain}", ""),
    "plain.parquet": ("{plain}", ""),
    "spaces.txt": ("{plain}", "(DELIMITER ' ', HEADER false)"),
    "gps.csv.gz": (GPS, ""),
}


def write(path: Path, rows: int) -> None:
    import duckdb

    query, options = CASES[path.name]
    duckdb.sql("SET enable_progress_bar = false")
    duckdb.sql(f"COPY ({query.format(plain=ROWS.format(rows=rows))}) TO '{path}' {options}")


def load(path: str) -> None:
    gym.make("CoresetGym/Trace-v0", trace=[[0, 0, 0, 0], [1, 0, 1, 1]]).reset()  # compile first
    cpu, wall = time.process_time(), time.perf_counter()
    env = gym.make("CoresetGym/Trace-v0", trace=path)
    env.reset(seed=0)
    env.step(env.action_space.sample())
    cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6  # kilobytes on Linux
    print(f"{Path(path).name:14} {cpu:5.1f} s CPU {wall:5.1f} s wall {peak:5.2f} GB at the peak")


def main(rows: str = "10_000_000", *cases: str) -> None:
    for case in cases or CASES:
        with tempfile.TemporaryDirectory() as folder:
            write(Path(folder, case), int(rows))
            subprocess.run([sys.executable, __file__, "--load", Path(folder, case)], check=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--load"]:
        load(sys.argv[2])
    else:
        main(*sys.argv[1:])
