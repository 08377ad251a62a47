"""Names as people type them."""

import re
import unicodedata


def class_key(name: str) -> str:
    """A name without what differs between two people typing it: case, accents' encoding, what joins words."""
    plain = unicodedata.normalize("NFKC", name).casefold()
    return " ".join(re.sub(r"(?<=\w)[-_]+(?=\w)", " ", plain).split())


def natural(name: str) -> list[tuple[int, str]]:
    """A sort key under which g2 comes before g10."""
    parts = re.split(r"(\d+)", name.casefold())
    return [(int(part), part) if part.isdecimal() else (-1, part) for part in parts]
