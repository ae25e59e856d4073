"""A paper's claims beside what was measured, and the files that every experiment writes."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

type Progress = Callable[[str, float], None]
"""Called with the name of a stage, and the share of it that is done."""


class Claim(NamedTuple):
    source: str  # where the paper makes it
    statement: str
    measured: str
    holds: bool

    @property
    def verdict(self) -> str:
        return "holds" if self.holds else "does not hold"


def write_claims(claims: Sequence[Claim], folder: Path) -> None:
    """Write claims.csv and claims.md."""
    header = ["source", "claim", "measured", "verdict"]
    rows = [[claim.source, claim.statement, claim.measured, claim.verdict] for claim in claims]
    pd.DataFrame(rows, columns=header).to_csv(folder / "claims.csv", index=False)
    lines = [f"| {' | '.join(cells)} |\n" for cells in [header, ["---"] * len(header), *rows]]
    (folder / "claims.md").write_text("".join(lines), encoding="utf-8")
