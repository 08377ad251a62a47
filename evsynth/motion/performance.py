"""One performance of a gesture, as the paths of the joints.

Lengths are centimetres on a person of average height. The origin lies between the shoulders; x runs towards
the performer's left, y up and z forward. Arrays over time are (times, 3).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evsynth.motion.gestures import Arm, Gesture, Style

Points = NDArray[np.float64]

UPPER_ARM, FOREARM, TRUNK = 29.0, 26.0, 50.0
SIZES = (0.42, 1.6)
"""What a path is multiplied by, from the smallest movement to the biggest."""
HANGING = Arm(at=((20, 27), (-56, -52), (0, 10)), wander=(0.1, 1))
IN_THE_LAP = Arm(at=((6, 20), (-50, -40), (15, 30)), wander=(0.1, 0.7))
RESTING = [HANGING, HANGING, IN_THE_LAP]

# Each performer draws their own from a pair, and a *_SPREAD is a standard deviation. Angles are radians.
DRIFT_HZ, DRIFT_WAVES = (0.05, 0.7), 4
UNSTEADINESS = (0.02, 0.12)
"""The spread of the tempo's logarithm over time. That of the movement's size is SWELL times as large."""
SWELL = 1.5
HURRY = (0, 0.35)
"""h in phase + h sin(phase + offset): a stroke hurries in one part of its cycle and lingers in another."""
LAG_SPREAD, ARM_SIZE_SPREAD = 0.1, 0.12
HALF_SHOULDERS = (15.5, 20)

PATH_SIZE_SPREAD, PATH_TILT_SPREAD, ANCHOR_SPREAD = 0.12, 0.15, 1
LOOP_SPREAD = 0.06
"""No stroke comes back quite the way that it went, but opens into a loop of this share of its length."""
SHRUG, SHRUG_FROM_Y = (0.02, 0.1), -40
"""The shoulder follows by this share the wrist's way from that height."""
ELBOW_BACK = 0.3
FLICK, FLICK_LAG, POINTING_SPREAD = 1.8, (0, 0.7), 0.12
AIM_LENGTH = 10
"""An `aim` of this length turns the hand as much as the forearm's own direction does."""
STRAIGHTEST, SOFTNESS, NEAREST_WRIST = 0.99, 10, 8
"""A wrist at d counts as at (d^−s + L^−s)^(−1/s), with s the softness and L that share of the arm."""
SIDE_FLOOR = 0.02
"""Keeps the elbow from flipping over when the arm points along its outward direction."""

SWAY, TREMOR = (0.15, 2.2), (0.02, 0.3)
SWAY_BY_AXIS, TREMOR_PACE = (1, 0.3, 1), 5
RECOIL, RECOIL_SPREAD = (0.006, 0.08), 0.7
"""The share of the wrists' movement that the trunk and the head follow, and its factor on each axis."""
YAW_SPREAD, PITCH_SPREAD = 0.17, 0.08
TWIST, YAW_LEVER = 3, 40
"""Punching twists the trunk this many times as far as it shifts it, at the end of a lever of this length."""
HEAD_UP, HEAD_FORWARD = (19, 24), 3
HEAD_SWAY, HIP_SHIFT = 0.6, 0.6
"""As shares of the shoulders'."""


class Limb(NamedTuple):
    shoulder: Points
    elbow: Points
    wrist: Points
    pointing: Points
    """The hand's direction, at unit length."""
    fist: bool


class Pose(NamedTuple):
    right: Limb
    left: Limb
    neck: Points
    head: Points
    hips: Points


def perform(
    gesture: Gesture, times: NDArray[np.float64], speed: float, size: float, rng: np.random.Generator
) -> Pose:
    """`speed` and `size` run from 0 to 1 over the gesture's range."""
    weights = np.array([style.weight for style in gesture.styles])
    style = gesture.styles[rng.choice(len(weights), p=weights / weights.sum())]
    tempo, reach = between(gesture.tempo, speed), between(SIZES, size)
    unsteady = rng.uniform(*UNSTEADINESS)
    cycles = rng.random() + np.cumsum(tempo * np.exp(unsteady * drift(times, rng)) * np.gradient(times))
    phase = 2 * np.pi * cycles
    phase = -phase if gesture.reverse else phase
    phase += rng.uniform(*HURRY) * np.sin(phase + rng.uniform(0, 2 * np.pi))
    swell = reach * np.exp(SWELL * unsteady * drift(times, rng))

    arms = _arms(style, rng)
    # `both` gives the two arms one draw, so that the hands meet.
    seeds = rng.integers(2**63, size=2)[[0, 0 if style.both else 1]]
    lag = 2 * np.pi * draw(style.lag, rng) + rng.normal(0, LAG_SPREAD)
    half_width = rng.uniform(*HALF_SHOULDERS)
    limbs = [
        _limb(
            arm,
            half_width,
            times,
            own,
            swell * rng.lognormal(0, ARM_SIZE_SPREAD),
            np.random.default_rng(seed),
            rng,
        )
        for arm, seed, own in zip(arms, seeds, (phase, phase - lag), strict=True)
    ]
    if gesture.mirror != (rng.random() < style.mirrored):
        limbs.reverse()
    right, left = _mirrored(limbs[0]), limbs[1]
    return _on_trunk(right, left, draw(style.lean, rng) * swell * np.sin(phase), times, rng)


def draw(ranges: ArrayLike, rng: np.random.Generator) -> NDArray[np.float64]:
    """A value from each (low, high) along the last axis."""
    low, high = np.moveaxis(np.asarray(ranges, float), -1, 0)
    return low + (high - low) * rng.random(np.shape(low))


def between(ends: tuple[float, float], share: float) -> float:
    """The value that lies `share` of the way between two, in ratios."""
    low, high = sorted(ends)
    return float(low * (high / low) ** share)


def drift(times: NDArray[np.float64], rng: np.random.Generator, *shape: int) -> NDArray[np.float64]:
    """Slow random motion of unit variance: (times, *shape)."""
    hertz = rng.uniform(*DRIFT_HZ, (*shape, DRIFT_WAVES))
    phases = rng.uniform(0, 2 * np.pi, hertz.shape)
    return np.sin(np.multiply.outer(times, 2 * np.pi * hertz) + phases).sum(-1) / np.sqrt(DRIFT_WAVES / 2)


def unit(vectors: Points) -> Points:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-6)


def turned(points: Points, angle: ArrayLike, first: int, second: int) -> Points:
    """Points rotated from axis `first` towards axis `second`."""
    result, cos, sin = points.copy(), np.cos(angle), np.sin(angle)
    result[..., first] = cos * points[..., first] - sin * points[..., second]
    result[..., second] = sin * points[..., first] + cos * points[..., second]
    return result


def _arms(style: Style, rng: np.random.Generator) -> list[Arm]:
    return [style.both or arm or RESTING[rng.integers(len(RESTING))] for arm in (style.right, style.left)]


def _limb(
    arm: Arm,
    half_width: float,
    times: NDArray[np.float64],
    phase: NDArray[np.float64],
    swell: NDArray[np.float64],
    rng: np.random.Generator,
    own: np.random.Generator,
) -> Limb:
    """An arm on the side of positive x. `rng` draws its manner, and `own` what the other arm never shares."""
    path = draw(arm.path, rng) * rng.lognormal(0, PATH_SIZE_SPREAD, 3)
    path = turned(path, rng.normal(0, PATH_TILT_SPREAD), 0, 1)
    phase = phase * arm.rate
    offset = _through(path, phase) * swell[:, None]
    crosswise = turned(_through(path - path.mean(0), phase + np.pi / 2), np.pi / 2, 0, 1)
    offset += crosswise * rng.normal(0, LOOP_SPREAD)
    anchor = (
        draw(arm.at, rng) + own.normal(0, ANCHOR_SPREAD, 3) + draw(arm.wander, rng) * drift(times, own, 3)
    )
    target = anchor + offset
    shoulder = np.array([half_width, 0, 0]) + rng.uniform(*SHRUG) * (target - [half_width, SHRUG_FROM_Y, 0])

    lift = draw(arm.elbow, rng) * np.pi / 2
    outward = np.array([np.sin(lift), -np.cos(lift), -ELBOW_BACK])
    still = _elbow(shoulder, anchor + offset.mean(0), outward)
    moving = _elbow(shoulder, target, outward)
    elbow = shoulder + UPPER_ARM * unit(moving + draw(arm.pivot, rng) * (still - moving) - shoulder)
    forearm = unit(target - elbow)

    trailing = _through(path - path.mean(0), phase - np.sign(phase[-1] - phase[0]) * rng.uniform(*FLICK_LAG))
    flick = FLICK * draw(arm.flick, rng) * swell[:, None] * trailing / max(np.abs(trailing).max(), 1e-6)
    pointing = unit(forearm + draw(arm.aim, rng) / AIM_LENGTH + flick + own.normal(0, POINTING_SPREAD, 3))
    return Limb(shoulder, elbow, elbow + FOREARM * forearm, pointing, rng.random() < arm.fist)


def _through(points: Points, phase: NDArray[np.float64]) -> Points:
    """The smoothest closed curve through evenly timed points: two make a stroke, four can make a circle."""
    harmonics = np.fft.fftfreq(len(points), 1 / len(points))
    return (np.exp(1j * np.outer(phase, harmonics)) @ np.fft.fft(points, axis=0)).real / len(points)


def _elbow(shoulder: Points, wrist: Points, outward: Points) -> Points:
    """Of the places that leave both bones their length, the one that lies furthest `outward`."""
    axis, distance = unit(wrist - shoulder), np.linalg.norm(wrist - shoulder, axis=1, keepdims=True)
    # The arm straightens gradually and never locks.
    longest = STRAIGHTEST * (UPPER_ARM + FOREARM)
    distance = np.maximum((distance**-SOFTNESS + longest**-SOFTNESS) ** (-1 / SOFTNESS), NEAREST_WRIST)
    # By the law of cosines.
    along = (UPPER_ARM**2 - FOREARM**2 + distance**2) / (2 * distance)
    side = outward - (axis @ outward)[:, None] * axis
    side /= np.sqrt((side**2).sum(1, keepdims=True) + SIDE_FLOOR)
    return shoulder + along * axis + np.sqrt(UPPER_ARM**2 - along**2) * side


def _mirrored(limb: Limb) -> Limb:
    shoulder, elbow, wrist, pointing = (points * [-1, 1, 1] for points in limb[:4])
    return Limb(shoulder, elbow, wrist, pointing, limb.fist)


def _on_trunk(
    right: Limb,
    left: Limb,
    lean: NDArray[np.float64],
    times: NDArray[np.float64],
    rng: np.random.Generator,
) -> Pose:
    """Put the arms on a trunk that sways by itself, and recoils from them."""
    moved = [limb.wrist - limb.wrist.mean(0) for limb in (right, left)]
    together, apart = moved[0] + moved[1], moved[0] - moved[1]
    sway, recoil = between(SWAY, rng.random()), between(RECOIL, rng.random())
    shift = sway * drift(times, rng, 3) * SWAY_BY_AXIS + recoil * together * rng.normal(0, RECOIL_SPREAD, 3)
    shift += between(TREMOR, rng.random()) * drift(TREMOR_PACE * times, rng, 3)
    roll = (lean + sway * drift(times, rng) + recoil * apart[:, 1] * rng.normal(0, 1)) / TRUNK
    yaw = rng.normal(0, YAW_SPREAD) + (sway * drift(times, rng) + TWIST * recoil * apart[:, 2]) / YAW_LEVER
    pitch, hips = rng.normal(0, PITCH_SPREAD), np.array([0, -TRUNK, 0])

    def rotated(vectors: Points) -> Points:
        return turned(turned(turned(vectors, pitch, 1, 2), yaw, 0, 2), roll, 1, 0)

    def placed(points: Points) -> Points:
        return rotated(np.broadcast_to(points - hips, shift.shape)) + hips + shift

    nod = sway * HEAD_SWAY * drift(times, rng, 3)
    nod += recoil * moved[rng.integers(2)] * rng.normal(0, RECOIL_SPREAD, 3)
    right, left = (
        Limb(placed(limb.shoulder), placed(limb.elbow), placed(limb.wrist), rotated(limb.pointing), limb.fist)
        for limb in (right, left)
    )
    head = placed(np.array([rng.normal(0, 1), rng.uniform(*HEAD_UP), HEAD_FORWARD]) + nod)
    return Pose(right, left, placed(np.zeros(3)), head, hips + HIP_SHIFT * shift)
