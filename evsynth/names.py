"""Names as people type them."""

import re


def class_key(name: str) -> str:
    """A name without what differs between two people typing it: letter case and what joins its words."""
    return " ".join(re.sub(r"(?<=\w)[-_]+(?=\w)", " ", name.casefold()).split())


def natural(name: str) -> list[tuple[int, str]]:
    """A sort key under which g2 comes before g10."""
    return [
        (int(part), part) if part.isdecimal() else (-1, part) for part in re.split(r"(\d+)", name.casefold())
    ]
