"""Numbers as people write them, with decimal commas and thousands marks, read by DuckDB."""

from collections.abc import Callable

import numpy as np

GROUPED = r" *-?[1-9]\d?\d?([{0}]\d\d\d)+ *"  # with a mark that may be either: 1,200 and 1.200
# Where the marks cannot be mistaken: 1 200,5 and 1,200.5 and 1.200,5 and the accountants' minus
_SPACED = " *[-\u2212]?\\d+([ \u00a0\u202f\u2019\\x27]\\d{3})*([.,]\\d+)? *"
_ENGLISH = r" *-?\d+(,\d{3})+\.\d+ *"
_GERMAN = r" *-?\d+(\.\d{3})+,\d+ *"
_NEGATIVE = r" *(\(\d+([.,]\d+)?\)|\d+([.,]\d+)?-) *"
_WIDE_SIGNS = "\uff0d\uff0e" + "".join(map(chr, range(0xFF10, 0xFF1A)))  # as typed in East Asia
_FULL_WIDTH = f"[-.0-9{_WIDE_SIGNS}]+"
_PLAIN = r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?"
NUMBER = "|".join((_PLAIN, _SPACED, _ENGLISH, _GERMAN, _NEGATIVE, GROUPED.format(".,")))
_MARKS = {",": "comma", ".": "point"}


class Numerals:
    """The numbers of one table. `fetch(expression, rows)` queries it."""

    def __init__(
        self, fetch: Callable[[str, str], np.ndarray], delimiter: str | None, decimal: str | None
    ) -> None:
        if decimal not in (None, *_MARKS):
            raise ValueError("decimal in columns is either '.' or ','.")
        self._fetch, self._delimiter, self.decimal = fetch, delimiter, decimal
        self._decimal_marks: set[str] = set()  # those seen in the columns read so far
        self._unclear: dict[str, tuple[str, str]] = {}  # by mark: the text and name of a column

    def value(self, text: str) -> str:
        """SQL for the number in a text, or NULL."""
        spellings = [
            (_SPACED, f"translate({text}, ',\u2212 \u00a0\u202f\u2019''', '.-')"),
            (_ENGLISH, f"replace({text}, ',', '')"),
            (_GERMAN, f"translate({text}, ',.', '.')"),
            (_NEGATIVE, f"'-' || translate({text}, ',()- ', '.')"),
            (_FULL_WIDTH, f"translate({text}, '{_WIDE_SIGNS}', '-.0123456789')"),
        ]
        plain = [text, f"replace({text}, ',', '.')"]
        if self.decimal:
            mark = ",."[self.decimal == ","]
            whole = f"regexp_full_match({text}, '{GROUPED.format(mark)}')"
            plain.insert(0, f"if({whole}, replace({text}, '{mark}', ''), NULL)")
        plain += [
            f"if(regexp_full_match({text}, '{form}'), {sql}, NULL)" for form, sql in spellings
        ]
        return f"coalesce({', '.join(f'try_cast({each} AS DOUBLE)' for each in plain)})"

    def check(self, text: str, name: str, is_small_unit: bool, are_plain: bool) -> None:
        """A lone comma or point is read as the decimal one. Refuse where the table belies that."""
        for mark in () if self.decimal else "." if are_plain else _MARKS:
            marked = f"contains({text}, '{mark}')"
            if not self._any(marked):
                continue
            grouped = f"regexp_full_match({text}, '{GROUPED.format(mark)}')"
            decimal = f"regexp_matches({text}, '[{mark}][^.,]*$') AND {self.value(text)} NOTNULL"
            if self._any(f"{marked} AND NOT {grouped} AND {decimal}"):
                self._decimal_marks.add(mark)
            elif self._any(f"{marked} AND {grouped}"):
                self._unclear[mark] = text, name
                if self._suggests_thousands(text, mark, is_small_unit):
                    raise self._refusal(mark)
        for mark in self._unclear:
            if self._decimal_marks - {mark}:
                raise self._refusal(mark)

    def check_all(self) -> None:
        """Where no number shows what a comma is, only semicolons say that it is the decimal one."""
        if "," in self._unclear.keys() - self._decimal_marks and self._delimiter != ";":
            raise self._refusal(",")

    def _suggests_thousands(self, text: str, mark: str, is_small_unit: bool) -> bool:
        """Whether a column has 1.234.567, or whole numbers that are out of place among decimals."""
        if self._any(rf"regexp_matches({text}, '[{mark}]\d\d\d[{mark}]')"):
            return True
        size, is_whole = f"abs(try_cast({text} AS DOUBLE))", f"NOT contains({text}, '{mark}')"
        if mark == ",":
            return self._any(f"{size} IS NOT NULL")
        if self._delimiter not in (";", "\t"):
            return False
        whole, other = (
            self._fetch(f"coalesce(max({size}), 0)", f"cells WHERE {rows}")[0]
            for rows in (is_whole, f"NOT {is_whole}")
        )
        # Whoever writes the decimal 1.200 also writes 5.000, and not 5.
        least = 1 if self._any(rf"regexp_matches({text}, '\.\d\d0')") else max(other, 100)
        return bool(least <= whole < 1000) or (is_small_unit and self._delimiter == ";")

    def _refusal(self, mark: str) -> ValueError:
        text, name = self._unclear[mark]
        rows = f"cells WHERE regexp_full_match({text}, '{GROUPED.format(mark)}') LIMIT 1"
        return ValueError(
            f"the {_MARKS[mark]} of {self._fetch(text, rows)[0]!r} in {name} may mark decimals or "
            "thousands: name the decimal mark with columns={decimal='.'} or columns={decimal=','}."
        )

    def _any(self, condition: str) -> bool:
        return len(self._fetch("true", f"cells WHERE {condition} LIMIT 1")) > 0
