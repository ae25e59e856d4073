"""What a reader understood, assumed and left out."""

import warnings
from dataclasses import dataclass, field


@dataclass
class Report:
    source: str
    format: str = "table in memory"
    rows: int = 0
    columns: dict[str, str | int] = field(default_factory=dict)  # by role
    units: dict[str, str] = field(default_factory=dict)
    dropped: dict[str, int] = field(default_factory=dict)  # rows, by what they have
    notes: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)  # what a user hears without asking

    def drop(self, count: int, reason: str, *, harmless: bool = False) -> None:
        if count:
            self.dropped[reason] = count
            if not harmless:
                self.doubts.append(f"Dropped {count:,} row(s) with {reason}.")

    def losses(self) -> str:
        return "; ".join(f"{count:,} with {reason}" for reason, count in self.dropped.items())

    def warn(self) -> None:
        if self.doubts:
            warnings.warn(f"In {self.source}: {' '.join(self.doubts)}", stacklevel=2)
