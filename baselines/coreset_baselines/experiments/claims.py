"""A paper's claims beside what was measured, and the files that every experiment writes."""

import enum
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from coreset_gym.storage.files import replacing, write_file

type Progress = Callable[[str, float], None]
"""Called with the name of a stage, and the share of it that is done."""


class Verdict(enum.StrEnum):
    HOLDS = "holds"
    FAILS = "does not hold"
    INCONCLUSIVE = "inconclusive"  # the 95% interval allows either
    NOT_COMPARABLE = "not comparable"  # our experiment could not have shown it
    CALIBRATED = "calibrated"  # we chose a setting so that it would hold


class Claim(NamedTuple):
    source: str  # where the paper makes it
    statement: str
    measured: str
    verdict: Verdict

    @property
    def holds(self) -> bool | None:
        """None where the experiment does not say."""
        return {Verdict.HOLDS: True, Verdict.FAILS: False}.get(self.verdict)


def holds_if(condition: object) -> Verdict:
    return Verdict.HOLDS if condition else Verdict.FAILS


def holds_if_positive(low: float, high: float) -> Verdict:
    """The verdict on a claim that a gain is above 0, given the ends of its interval."""
    return Verdict.INCONCLUSIVE if low <= 0 < high else holds_if(low > 0)


def write_claims(claims: Sequence[Claim], folder: Path) -> None:
    """Write claims.csv and claims.md."""
    header = ["source", "claim", "measured", "verdict"]
    write_file(folder / "claims.csv", pd.DataFrame(claims, columns=header).to_csv(index=False))
    lines = [f"| {' | '.join(cells)} |\n" for cells in [header, ["---"] * len(header), *claims]]
    write_file(folder / "claims.md", "".join(lines))


def write_figure(figure: Figure, path: Path) -> None:
    with replacing(path) as draft:
        figure.savefig(draft, dpi=110)
