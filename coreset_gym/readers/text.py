"""A text file in whichever encoding a spreadsheet or an editor saved it, perhaps gzipped."""

import gzip
import io
from pathlib import Path
from typing import IO, Any

MAX_BYTES = 100_000_000  # of a format that is parsed whole in memory
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("cp1252", "cp1250", "cp1251", "cp932", "cp949", "gb18030", "mac-roman", "cp850"),
)


def open_bytes(path: Path) -> IO[bytes]:
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    return opener(path, "rb")


def open_text(path: Path) -> IO[str]:
    import chardet  # slow to load, and most programs read no file

    with open_bytes(path) as file:
        found = chardet.detect(file.read(1 << 16), include_encodings=_ENCODINGS)["encoding"]
    encoding = "utf-8" if found in (None, "ascii") else found
    return io.TextIOWrapper(open_bytes(path), encoding, errors="backslashreplace")


def read_whole(path: Path) -> str:
    require_few_bytes(path.stat().st_size)
    with open_text(path) as file:
        text = file.read(MAX_BYTES + 1)
    require_few_bytes(len(text))
    return text


def require_few_bytes(count: int) -> None:
    if count > MAX_BYTES:
        raise ValueError(
            f"it holds over {MAX_BYTES // 10**6} MB, which is the limit for this format. Save it "
            "as CSV or Parquet, or split it."
        )
