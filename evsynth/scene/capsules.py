"""Drawing limbs: tapered, shaded and textured rods with round ends."""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

TEXELS = 64
"""A material's side. Materials wrap around."""


class Capsules(NamedTuple):
    """Rods in the order in which they are drawn."""

    ends: NDArray[np.float32]
    """(times, rods, 6): x, y and radius of one end and of the other, in pixels."""
    looks: NDArray[np.float32]
    """(times, rods, 3): the material's number, and its texels along and across. Material −1 is a shadow."""


class Light(NamedTuple):
    x: float
    y: float
    ambient: float
    """What is left on a side that faces away."""
    shadow: float
    """The share of the light that a shadow takes."""


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def paint(frame: NDArray, ends: NDArray, looks: NDArray, materials: NDArray, light: Light) -> None:
    """Draw the rods of one instant. An outline is blended over a pixel, and a shadow's over its radius."""
    facing = np.sqrt(1 - light.x**2 - light.y**2)
    for rod in range(len(ends)):
        ax, ay, ar, bx, by, br = ends[rod]
        material, reach = int(looks[rod, 0]), max(ar, br) + 1
        length = np.sqrt((bx - ax) ** 2 + (by - ay) ** 2) + 1e-3
        cos, sin = (bx - ax + 1e-3) / length, (by - ay) / length
        along_scale, across_scale = looks[rod, 1] / (length + ar + br), looks[rod, 2] / (ar + br)
        for y in range(max(int(min(ay, by) - reach), 0), min(int(max(ay, by) + reach) + 1, frame.shape[0])):
            left, right = min(ax, bx) - reach, max(ax, bx) + reach
            if abs(sin) > 0.1:
                middle, half = ax + (y - ay) * cos / sin, reach / abs(sin)
                left, right = max(left, middle - half), min(right, middle + half)
            for x in range(max(int(left), 0), min(int(right) + 1, frame.shape[1])):
                along = (x - ax) * cos + (y - ay) * sin
                nearest = min(max(along, 0.0), length)
                dx, dy = x - ax - nearest * cos, y - ay - nearest * sin
                radius, squared = ar + (br - ar) * nearest / length, dx * dx + dy * dy
                if squared >= (radius + 0.5) ** 2:
                    continue
                if material < 0:
                    frame[y, x] *= 1 - light.shadow * (1 - squared / (radius + 0.5) ** 2) ** 2
                    continue
                bulge = np.sqrt(max(radius**2 - squared, 0.0))
                lit = max(dx * light.x + dy * light.y + bulge * facing, 0.0) / radius
                u = (along + ar) * along_scale + 7 * rod + TEXELS
                v = (dy * cos - dx * sin) * across_scale + 3 * rod + TEXELS
                colour = _texel(materials, material, u, v) * (light.ambient + (1 - light.ambient) * lit)
                frame[y, x] += min(radius + 0.5 - np.sqrt(squared), 1.0) * (colour - frame[y, x])


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _texel(materials: NDArray, material: int, u: float, v: float) -> float:
    i, j, last = int(u), int(v), TEXELS - 1
    down, right = u - i, v - j
    i, j, i1, j1 = i & last, j & last, (i + 1) & last, (j + 1) & last
    top = materials[material, i, j] + right * (materials[material, i, j1] - materials[material, i, j])
    bottom = materials[material, i1, j] + right * (materials[material, i1, j1] - materials[material, i1, j])
    return top + down * (bottom - top)
