"""A person before a wall: build, clothes, light and camera, around the joints of a performance."""

from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evsynth.events.clip import Sensor
from evsynth.motion.performance import Limb, Points, Pose, between, draw, turned, unit
from evsynth.scene.capsules import TEXELS, Capsules, Light, paint

BODY_EVERY = 5
"""The trunk moves slowly, so it is drawn at every fifth step and blended between."""
SMALLEST_VIEW = 0.42
SHADED, MIN_CONTRAST = 0.12, 0.3


class Material(IntEnum):
    SHADOW = -1
    SKIN = 0
    SHIRT = 1
    SLEEVE = 2
    TROUSERS = 3
    HAIR = 4
    FACE = 5


class Rod(NamedTuple):
    start: Points
    end: Points
    radii: tuple[float, float]
    material: Material


class View(NamedTuple):
    """Where the shoulders stand in the picture, and how much of its height a metre takes, all as shares."""

    x: float
    y: float
    metre: float


def film(pose: Pose, view: View, sensor: Sensor, rng: np.random.Generator) -> Iterator[NDArray[np.float32]]:
    """A frame for each instant of the pose."""
    girth, sleeves = between((0.85, 1.25), rng.random()), rng.choice(3, p=[0.1, 0.45, 0.45])
    arms = [_arm(limb, girth, sleeves, rng) for limb in (pose.right, pose.left)]
    camera = _Camera(view, sensor, pose, rng)
    body, limbs = camera.see(_body(pose, girth, rng)), camera.see_arms(arms, pose, rng)
    skin, shirt, wall_level = _tones(rng)
    materials, wall = _wardrobe(skin, shirt, rng), _wall(wall_level, sensor, rng)
    shadow = rng.uniform(0, 0.45) * (rng.random() < 0.7)
    light = Light(rng.uniform(-0.55, 0.55), rng.uniform(-0.8, 0.1), rng.uniform(0.2, 0.75), shadow)

    def backdrop(step: int) -> NDArray[np.float32]:
        frame, step = wall.copy(), min(step, len(body.ends) - 1)
        paint(frame, body.ends[step], body.looks[step], materials, light)
        return frame

    later, blend = backdrop(0), np.arange(BODY_EVERY, dtype=np.float32)[:, None, None] / BODY_EVERY
    for first in range(0, len(body.ends), BODY_EVERY):
        earlier, later = later, backdrop(first + BODY_EVERY)
        frames = earlier + blend * (later - earlier)
        for frame, ends, looks in zip(frames, limbs.ends[first:], limbs.looks[first:], strict=False):
            paint(frame, ends, looks, materials, light)
            yield frame


class _Camera:
    def __init__(self, view: View, sensor: Sensor, pose: Pose, rng: np.random.Generator) -> None:
        self.distance, self.pitch, self.roll = rng.uniform(130, 300), rng.normal(0, 0.1), rng.normal(0, 0.03)
        self.centre = np.array([view.x * sensor.width, view.y * sensor.height])
        self.zoom = 1.0
        # The camera steps back until the hands that move stay about within the picture.
        hands = [limb.wrist + 8 * limb.pointing for limb in (pose.right, pose.left)]
        busiest = max(hand.std(0).max() for hand in hands)
        places = np.concatenate([hand for hand in hands if hand.std(0).max() > busiest / 3])
        offsets = self._project(places, 0)[:, :2] - self.centre
        room = np.where(offsets < 0, self.centre, np.array(sensor) - self.centre)
        fitting = rng.uniform(0.95, 1.25) / np.quantile((np.abs(offsets) / room).max(1), 0.98)
        self.zoom = max(min(view.metre * sensor.height / 100, fitting), SMALLEST_VIEW * sensor.height / 100)

    def see(self, rods: list[Rod]) -> Capsules:
        ends = [
            np.hstack([self._project(r.start, r.radii[0]), self._project(r.end, r.radii[1])]) for r in rods
        ]
        # A texel is about a centimetre.
        looks = [
            (r.material, np.linalg.norm(r.end[0] - r.start[0]) + sum(r.radii), sum(r.radii)) for r in rods
        ]
        stacked = np.stack(ends, axis=1).astype(np.float32)
        return Capsules(stacked, np.tile(np.array(looks, np.float32), (len(stacked), 1, 1)))

    def see_arms(
        self, arms: list[tuple[list[Rod], list[Rod]]], pose: Pose, rng: np.random.Generator
    ) -> Capsules:
        """Shadows, upper arms, and then the forearms with their hands, the nearer one last."""
        fall = np.array([rng.normal(0, 5), rng.uniform(-12, -2), -10])
        shadows = [
            Rod(start + fall, end + fall, (7, 7), Material.SHADOW)
            for limb in (pose.right, pose.left)
            for start, end in [(limb.shoulder, limb.elbow), (limb.elbow, limb.wrist + 10 * limb.pointing)]
        ]
        (right_upper, right), (left_upper, left) = arms
        right_nearer = (pose.right.wrist + pose.right.elbow - pose.left.wrist - pose.left.elbow)[:, 2] > 0
        orders = (
            self.see(shadows + right_upper + left_upper + lower) for lower in (left + right, right + left)
        )
        return Capsules(*(np.where(right_nearer[:, None, None], a, b) for a, b in zip(*orders, strict=True)))

    def _project(self, points: Points, radius: float) -> Points:
        """x, y and radius in pixels."""
        points = turned(turned(points, self.pitch, 1, 2), self.roll, 0, 1)
        scale = self.zoom * self.distance / np.maximum(self.distance - points[:, 2:], 30)
        return np.hstack([self.centre + points[:, :2] * [1, -1] * scale, radius * scale])


def _body(pose: Pose, girth: float, rng: np.random.Generator) -> list[Rod]:
    across, down = unit(pose.left.shoulder - pose.right.shoulder), unit(pose.hips - pose.neck)
    knee = np.array([0, -45, 0]) if rng.random() < 0.6 else np.array([0, -8, 40])
    legs = [
        Rod(hip, hip * [1.2, 1, 1] + knee, (9 * girth, 7 * girth), Material.TROUSERS)
        for hip in (pose.hips + np.array([side * 8.5 * girth, -6, 0]) for side in (-1, 1))
    ]
    chest, waist, hair = 16 * girth**0.7, 15 * girth, rng.uniform(1, 16) * (rng.random() < 0.35)
    trunk = [Rod(pose.neck + (chest - 3) * down, pose.hips - 8 * down, (chest, waist), Material.SHIRT)]
    trunk += [
        Rod(pose.neck + down, limb.shoulder + down, (6, 5.5 * girth), Material.SHIRT)
        for limb in (pose.right, pose.left)
    ]
    # A zip, a lanyard or the edge of a jacket.
    opening = pose.neck + rng.normal(0, 3) * across
    trunk += [Rod(opening, pose.hips, (rng.uniform(0.5, 5),) * 2, Material.TROUSERS)] * (rng.random() < 0.3)
    return [
        *legs,
        *trunk,
        Rod(pose.head - 3 * down, pose.head + hair * down, (8.7, 8.7 + hair / 6), Material.HAIR),
        Rod(pose.neck, pose.head, (5, 5), Material.SKIN),
        Rod(pose.head - 0.5 * down, pose.head + 5 * down, (7.3, 6.2), Material.FACE),
    ]


def _arm(limb: Limb, girth: float, sleeves: int, rng: np.random.Generator) -> tuple[list[Rod], list[Rod]]:
    """The upper arm, and the forearm with its hand. Sleeves are none (0), short (1) or long (2)."""
    shoulder, elbow, wrist, pointing, fist = limb
    cloth = Material.SLEEVE if sleeves == 2 else Material.SKIN
    loose = girth * (rng.uniform(1.05, 1.3) if sleeves == 2 else 1)
    upper = [Rod(shoulder, elbow, (4.8 * loose, 4 * loose), cloth)]
    upper += [Rod(shoulder, (shoulder + elbow) / 2, (5.6 * girth,) * 2, Material.SLEEVE)] * int(sleeves == 1)
    lower = [Rod(elbow, wrist, (3.9 * loose, 2.7 * loose), cloth)]
    if fist:
        return upper, [*lower, Rod(wrist + 3 * pointing, wrist + 7 * pointing, (3.5, 4.3), Material.FACE)]
    # The fingers lie side by side, on a palm that faces the camera more or less.
    side = np.cross(pointing, unit(np.array([rng.normal(0, 0.8), rng.normal(0, 0.5), 1])))
    knuckles, spread, palm = wrist + 8 * pointing, rng.uniform(0.1, 1.6), rng.uniform(2.8, 4)
    lower += [
        Rod(
            knuckles + 1.9 * k * side,
            knuckles + (10.5 - abs(k)) * pointing + (1.9 + spread) * k * side,
            (1.1, 0.9),
            Material.SKIN,
        )
        for k in (-1.5, -0.5, 0.5, 1.5)
    ]
    thumb = wrist + 10 * pointing + rng.choice([-1, 1]) * (5 + 2 * spread) * side
    return upper, [
        *lower,
        Rod(wrist + 3 * pointing, thumb, (1.5, 1), Material.SKIN),
        Rod(wrist + 2 * pointing, knuckles - pointing, (0.8 * palm, palm), Material.SKIN),
    ]


def _tones(rng: np.random.Generator) -> NDArray[np.float64]:
    """The log brightness of skin, shirt and wall. Hands must stand out against the other two."""
    while True:
        tones = draw(np.log([(0.14, 0.7), (0.04, 0.8), (0.08, 0.9)]), rng)
        if np.abs(tones[1:] - tones[0] + SHADED).min() > MIN_CONTRAST:
            return tones


def _wardrobe(skin: float, shirt_level: float, rng: np.random.Generator) -> NDArray[np.float32]:
    """The brightness of each material but the shadow: (materials, TEXELS, TEXELS)."""
    shirt = shirt_level + rng.uniform(0.05, 0.3) * _mottle(rng, TEXELS, TEXELS, rng.uniform(1, 4))
    shirt += rng.uniform(0.03, 0.25) * _mottle(rng, TEXELS, TEXELS, 0.7)
    rows, columns = np.indices((TEXELS, TEXELS)) * 2 * np.pi * rng.integers(4, 16) / TEXELS
    blotches = 3 * _mottle(rng, TEXELS, TEXELS, rng.uniform(1, 3))
    patterns = [0, 0, 0, 0, np.sin(rows) * 3, np.sin(columns) * 3, np.sin(rows) + np.sin(columns), blotches]
    pattern = rng.uniform(0.1, 0.6) * np.tanh(patterns[rng.integers(len(patterns))])

    def rough(level: float, contrast: float, grain: float) -> NDArray[np.float64]:
        return level + rng.uniform(0.3, 1) * contrast * _mottle(rng, TEXELS, TEXELS, grain)

    logs = {
        Material.SKIN: rough(skin, 0.33, rng.uniform(0.7, 2.2)),
        Material.SHIRT: shirt + pattern,
        Material.SLEEVE: shirt + pattern * (rng.random() < 0.7),
        Material.TROUSERS: rough(rng.uniform(-3, -0.8), 0.3, 2),
        Material.HAIR: rough(rng.uniform(-3.3, -1.2), 0.5, 1),
        Material.FACE: rough(skin - 0.1, 0.5, 1.1),
    }
    return np.exp([logs[material] for material in sorted(logs)]).astype(np.float32)


def _wall(tone: float, sensor: Sensor, rng: np.random.Generator) -> NDArray[np.float32]:
    """Unevenly lit, and often with doors, shelves or pictures."""
    width, height = sensor
    level = tone + 0.15 * _mottle(rng, height, width, height / 8)
    level += rng.uniform(0, 0.12) * _mottle(rng, height, width, 1.2)
    for _ in range(rng.integers(10) * (rng.random() < 0.6)):
        (left, right), (top, bottom) = (np.sort(rng.integers(side, size=2)) for side in sensor)
        level[top:bottom, left:right] += rng.normal(0, 0.35)
    return np.exp(level).clip(max=1.5).astype(np.float32)


def _mottle(rng: np.random.Generator, rows: int, columns: int, grain: float) -> NDArray[np.float64]:
    """Noise of unit variance that wraps around, blurred over `grain`."""
    frequency = np.hypot(np.fft.fftfreq(rows)[:, None], np.fft.rfftfreq(columns))
    spectrum = np.fft.rfft2(rng.normal(size=(rows, columns))) * np.exp(-2 * (np.pi * grain * frequency) ** 2)
    noise = np.fft.irfft2(spectrum, (rows, columns))
    return (noise - noise.mean()) / max(noise.std(), 1e-9)
