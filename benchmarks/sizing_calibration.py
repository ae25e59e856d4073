"""How often does a fleet that was sized on one logged day meet its target on fresh days?

Days come from a known process. Each trial logs one of them, and sizes a fleet on it for several
targets: by the plain replay, and as `--target` does. Fresh days of the process then judge both.
"""

import argparse
import dataclasses

import numpy as np
import pandas as pd

from coreset_baselines import find_least, sweep

HOURS, ORDERS = 8, 400
RATE = np.array([0.6, 1.0, 1.8, 1.0, 0.6, 1.4, 1.0, 0.6])  # by the hour, relative
DOCKS = np.array([(0, 20), (0, 40), (150, 20), (150, 40)])
SIZES = range(3, 10)
TARGETS = (150, 180, 240, 330, 480, 720)  # of p95_wait, in seconds
FLEET = {"max_speed": 1.2, "robot_starts": [0, 30]}
POLICY = "nearest"


def draw_day(rng, swing):
    """`swing` is the relative standard deviation of the volume from day to day."""
    counts = rng.poisson(RATE / RATE.sum() * ORDERS * rng.lognormal(0, swing))
    times = np.sort(3600 * (np.repeat(np.arange(HOURS), counts) + rng.random(counts.sum())))
    x, y = rng.uniform((0, 0), (150, 60), (len(times), 2)).T
    drop_x, drop_y = rng.choice(DOCKS, len(times)).T
    service = rng.uniform(10, 40, len(times))
    return pd.DataFrame(
        {"t": times, "x": x, "y": y, "drop_x": drop_x, "drop_y": drop_y, "service": service}
    )


def fresh_waits(rng, swing, count):
    """`p95_wait` of so many further days, (days, sizes)."""
    days = [draw_day(rng, swing).eval(f"t = t + {86_400 * day}") for day in range(count)]
    settings = FLEET | {"instance": pd.concat(days, ignore_index=True), "demand": "days"}
    runs = sweep("TaskLog", [POLICY], [settings | {"n_robots": size} for size in SIZES], count)
    return np.transpose([run[0].episodes["p95_wait"] for run in runs])


def trial(day, seed, fresh):
    """For each target and way of sizing: the size, and the share of fresh days that meet it."""
    settings = FLEET | {"instance": day}
    sizing = find_least("TaskLog", [POLICY], "n_robots", SIZES, "p95_wait=1", 64, seed, settings)
    for value in TARGETS:
        target = sizing.target._replace(value=value)
        replayed = dataclasses.replace(sizing, target=target, evaluations=sizing.replays)
        sizes = {
            "the plain replay": replayed.smallest[POLICY],
            "--target": dataclasses.replace(sizing, target=target).smallest[POLICY],
        }
        for way, size in sizes.items():
            if size is not None:
                yield way, size, np.mean(fresh[:, SIZES.index(size)] <= value)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--fresh-days", type=int, default=192)
    arguments = parser.parse_args()
    print("| volume from day to day | sized by | mean size | fresh days that meet the target |")
    print("|---|---|--:|--:|")
    for swing, words in [(0, "the same rate"), (0.1, "varies by 10%")]:
        rng = np.random.default_rng(0)
        fresh = fresh_waits(rng, swing, arguments.fresh_days)
        trials = [trial(draw_day(rng, swing), 64 * i, fresh) for i in range(arguments.trials)]
        found = pd.DataFrame([row for each in trials for row in each])
        for way, (size, met) in found.groupby(0, sort=False).mean().iterrows():
            print(f"| {words} | {way} | {size:.1f} | {met:.1%} |")


if __name__ == "__main__":
    main()
