"""The thesis's conclusions, each put to the runs.

A comparison is the ratio of two means over all cases, sets and team sizes that it concerns. "Lower"
and "higher" are judged by the ratio's 95% interval, paired by set.
"""

from typing import NamedTuple

import pandas as pd
from scipy import stats

from coreset_baselines.experiments.claims import Claim, Verdict, holds_if, holds_if_positive

_SLIGHT = 0.1  # the largest relative difference that counts as slight
_AGGLOMERATIVE, _KMEANS = "method == 'agglomerative'", "method == 'kmeans'"
_THRESHOLD = "method == 'kmeans_threshold'"


class Ratio(NamedTuple):
    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.2f} ({self.low:.2f} to {self.high:.2f})"

    @property
    def is_below_one(self) -> Verdict:
        return holds_if_positive(1 - self.high, 1 - self.low)

    @property
    def is_above_one(self) -> Verdict:
        return holds_if_positive(self.low - 1, self.high - 1)


def ratio(runs: pd.DataFrame, these: str, those: str, measure: str = "total_distance") -> Ratio:
    top, bottom = (
        runs.query(query).groupby(["case", "set"])[measure].mean() for query in (these, those)
    )
    value = top.mean() / bottom.mean()
    margin = stats.t.ppf(0.975, len(top) - 1) * (top - value * bottom).sem() / bottom.mean()
    return Ratio(value, value - margin, value + margin)


def judge(runs: pd.DataFrame, n_clusters: int | None) -> list[Claim]:
    """`n_clusters` is the count on A-n32-k5, if that was at hand."""
    claims = []
    if n_clusters is not None:
        statement = "Agglomerative clustering finds 7 clusters on A-n32-k5"
        verdict = Verdict.CALIBRATED if n_clusters == 7 else Verdict.FAILS  # by the threshold
        claims.append(Claim("Fig. 3.3", statement, f"{n_clusters} clusters", verdict))
    fixed = runs.query("arrivals == 'fixed'")
    for starts, words in (("common", "a common start"), ("scattered", "scattered starts")):
        own = fixed[fixed["starts"] == starts]
        claims += [
            claim._replace(statement=f"{claim.statement}, from {words}")
            for claim in _on_team_size(own, starts) + _on_methods(own)
        ]
    claims += _on_threshold(fixed.query("starts == 'common'"))
    claims += _on_stream(runs, "frequent", "Figs. 4.3 to 4.6")
    walled = ratio(runs.query("arrivals == 'frequent' and walls"), _AGGLOMERATIVE, _KMEANS)
    statement = "With frequent new tasks between walls, the two clusterers differ little"
    measured = f"agglomerative over k-means in total cost: {walled}"
    claims.append(
        Claim("Fig. 4.6", statement, measured, holds_if(abs(walled.value - 1) <= _SLIGHT))
    )
    infrequent = runs.query("arrivals == 'infrequent'")
    shown = infrequent[infrequent["n_tasks"] == infrequent["n_tasks"].max()]  # it has 45 alone
    return claims + _on_stream(shown, "infrequent", "Figs. 4.7 and 4.8")


def _on_team_size(runs: pd.DataFrame, starts: str) -> list[Claim]:
    fewest, *_, many, most = sorted(runs["n_robots"].unique())
    largest = f"n_robots == {most}"
    flat = ratio(runs.query(_AGGLOMERATIVE), largest, f"n_robots == {many}")
    rise = ratio(runs.query(_KMEANS), largest, f"n_robots == {fewest}")
    # We chose a common start to get this plateau. From scattered starts it cannot come, since a
    # further robot may be the nearest to a cluster.
    plateau = Verdict.CALIBRATED if abs(flat.value - 1) < 0.005 else Verdict.FAILS
    return [
        Claim(
            "Chapter 4",
            "Agglomerative's total cost stops changing once robots outnumber clusters",
            f"{most} robots over {many}: {flat}",
            plateau if starts == "common" else Verdict.NOT_COMPARABLE,
        ),
        Claim(
            "Chapter 4",
            "The total cost of k-means grows with the team",
            f"{most} robots over {fewest}: {rise}",
            rise.is_above_one,
        ),
    ]


def _on_methods(runs: pd.DataFrame) -> list[Claim]:
    total = ratio(runs, _AGGLOMERATIVE, _KMEANS)
    longest = ratio(runs, _KMEANS, _AGGLOMERATIVE, "max_distance")
    balance = ratio(runs, _KMEANS, _AGGLOMERATIVE, "balance_index")
    findings = (
        ("Agglomerative costs less in total than k-means", total, total.is_below_one),
        ("k-means has a shorter longest route than agglomerative", longest, longest.is_below_one),
        ("k-means has a higher balance index than agglomerative", balance, balance.is_above_one),
    )
    claims = [Claim("Chapter 5", text, f"ratio {each}", said) for text, each, said in findings]
    return [claims[0]._replace(measured=_by_team(runs)), *claims[1:]]


def _by_team(runs: pd.DataFrame) -> str:
    """Agglomerative's total cost over that of k-means, whose curves cross."""
    ends = [
        f"{ratio(runs[runs['n_robots'] == size], _AGGLOMERATIVE, _KMEANS).value:.2f} with {size}"
        for size in runs["n_robots"].agg(["min", "max"])
    ]
    return f"ratio {ratio(runs, _AGGLOMERATIVE, _KMEANS)}; {' and '.join(ends)} robots"


def _on_threshold(runs: pd.DataFrame) -> list[Claim]:
    plain = runs.query("not walls")
    measures = ("total_distance", "max_distance", "balance_index")
    ratios = [ratio(plain, _AGGLOMERATIVE, _THRESHOLD, each).value for each in measures]
    spreads = plain.groupby(["method", "case", "n_robots"])["total_distance"].std()
    steady, loose = spreads["agglomerative"].mean(), spreads["kmeans_threshold"].mean()
    walled = ratio(runs.query("walls"), _AGGLOMERATIVE, _THRESHOLD)
    return [
        Claim(
            "Fig. 4.1",
            "Agglomerative and k-means by threshold differ only slightly",
            "ratios of total, maximum and balance: " + ", ".join(f"{each:.2f}" for each in ratios),
            holds_if(all(abs(each - 1) <= _SLIGHT for each in ratios)),
        ),
        Claim(
            "Chapter 4",
            "Agglomerative repeats its result, and k-means by threshold does not",
            f"standard deviation of total cost on one instance: {steady:.1f} and {loose:.1f}",
            holds_if(steady < 1e-9 < loose),
        ),
        Claim(
            "Fig. 4.2",
            "Between walls, agglomerative costs less in total than k-means by threshold",
            f"ratio {walled}",
            Verdict.NOT_COMPARABLE,  # it turns on the threshold, which we had to choose
        ),
    ]


def _on_stream(runs: pd.DataFrame, arrivals: str, source: str) -> list[Claim]:
    own = runs[runs["arrivals"] == arrivals]
    found = {"agglomerative costs less in total than k-means": ratio(own, _AGGLOMERATIVE, _KMEANS)}
    for name, method in (("agglomerative", _AGGLOMERATIVE), ("k-means", _KMEANS)):
        found[f"greedy insertion costs less than reclustering under {name}"] = ratio(
            own.query(method), "new_tasks == 'greedy'", "new_tasks == 'recluster'"
        )
    first, *others = [
        Claim(source, f"With {arrivals} new tasks, {text}", f"ratio {each}", each.is_below_one)
        for text, each in found.items()
    ]
    return [first._replace(measured=_by_team(own)), *others]
