"""Setting a share of a list aside, in a way that does not change when the list grows."""


def is_set_aside(position: int, share: float) -> bool:
    """Evenly spaced positions: at a share of 0.2, the fifth, the tenth and so on."""
    return int((position + 1) * share + 1e-9) > int(position * share + 1e-9)
