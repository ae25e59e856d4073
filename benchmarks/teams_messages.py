"""The cost of `scout` on Scouts against message size and range, with a coreset and with a sample.

python benchmarks/teams_messages.py [--episodes N]
"""

import argparse

from coreset_baselines import evaluate

SIZES = 0, 1, 3, 6, 24
RANGES = 0, 30, 60, 300


def table(setting, values, episodes):
    print(f"| `{setting}` | coreset | uniform sample | sample less coreset | points a step |")
    print("|--:|--:|--:|--:|--:|")
    for value in values:
        policies = ["scout", "scout:message_kind=uniform"]
        coreset, sample = evaluate("Scouts", policies, episodes, settings={setting: value})
        costs = coreset.metrics["cost"], sample.metrics["cost"], sample.paired.difference
        sent = coreset.metrics["points_sent"].mean / 256
        print(f"| {value} |", *(f"{cost:.2f} |" for cost in costs), f"{sent:.0f} |", flush=True)
    print()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=32)
    episodes = parser.parse_args().episodes
    table("message_size", SIZES, episodes)
    table("comm_range", RANGES, episodes)
