"""What a reader used, left and dropped."""

import logging
import warnings
from dataclasses import dataclass, field

REPEATED_SAMPLE = "a sample that is there already"  # dropping one loses nothing
_SHOWN = 12  # unused columns that the summary names


@dataclass
class Report:
    source: str
    format: str = "table in memory"
    rows: int = 0
    columns: dict[str, str | int] = field(default_factory=dict)  # by role
    unused_columns: list[str] = field(default_factory=list)
    units: dict[str, str] = field(default_factory=dict)
    dropped: dict[str, int] = field(default_factory=dict)  # rows, by what they have
    notes: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)  # what a user hears without asking

    def drop(self, count: int, reason: str) -> None:
        if count:
            self.dropped[reason] = self.dropped.get(reason, 0) + count

    def losses(self) -> str:
        return "; ".join(f"{count:,} with {reason}" for reason, count in self.dropped.items())

    def summary(self) -> str:
        """One line on which columns were used, and which were left."""
        used = ", ".join(f"{role}={key!r}" for role, key in self.columns.items())
        left = ", ".join(self.unused_columns[:_SHOWN]) or "none"
        if len(self.unused_columns) > _SHOWN:
            left += f" and {len(self.unused_columns) - _SHOWN} more"
        return " ".join([f"Read {self.source} with columns {used}; left {left}.", *self.notes])

    def warn(self) -> None:
        """Log the summary, which the commands show, and warn of rows that were lost."""
        logging.getLogger("coreset_gym.readers").info(self.summary())
        lost = [
            f"Dropped {count:,} row(s) with {reason}."
            for reason, count in self.dropped.items()
            if reason != REPEATED_SAMPLE
        ]
        if lost or self.doubts:
            warnings.warn(f"In {self.source}: {' '.join(lost + self.doubts)}", stacklevel=2)
