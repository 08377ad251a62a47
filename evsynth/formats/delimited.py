"""Text whose rows a separator splits, as spreadsheets and scripts save it."""

import csv
from collections.abc import Callable, Iterable, Iterator

# A comma comes late, since beside another separator it is a decimal mark.
SEPARATORS = (";", "\t", "|", ",", " ")


def sniff(fit: Callable[[str], int]) -> str | None:
    """The separator that fits a text best, and of equals the likeliest. None, if none fits at all."""
    fits = {separator: fit(separator) for separator in SEPARATORS}
    return max(fits, key=fits.__getitem__) if any(fits.values()) else None


def rows(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    """Each row's cells, without their quotes and the spaces around them. It may raise `csv.Error`."""
    for row in csv.reader(lines, delimiter=separator, skipinitialspace=True):
        yield [cell.strip() for cell in row]
