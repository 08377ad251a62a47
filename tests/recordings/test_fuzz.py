"""Any bytes give a clip or a clear error."""

import os
import random

import numpy as np

import evsynth
from evsynth import Clip, UserError

ROUNDS = int(os.environ.get("EVSYNTH_FUZZ_ROUNDS", "150"))
PIECES = [
    b"\xff\xff\xff\x7f",
    b"\xff" * 8,
    bytes(4),
    b"\n",
    b"#",
    b"% ",
    b",",
    b";",
    b'"',
    b"-",
    b"e999",
    b"9" * 25,
]


def mutated(data, rng):
    data = bytearray(data)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(data) + 1)
        piece = rng.choice([rng.choice(PIECES), rng.randbytes(1), rng.randbytes(rng.randint(1, 16))])
        match rng.randrange(6):
            case 0:
                del data[at:]
            case 1:
                data[at:at] = piece
            case 2:
                del data[at : at + len(piece)]
            case _:
                data[at : at + len(piece)] = piece
    return data


def test_a_damaged_file_gives_a_valid_clip_or_an_error_that_names_it(saved):
    path, options = saved([(1000 + 7 * i, i % 5, i % 3, i % 2) for i in range(20)], (1000, 500))
    whole, refused = path.read_bytes(), 0
    for seed in range(ROUNDS):
        path.write_bytes(mutated(whole, random.Random(seed)))
        try:
            clip = evsynth.read(path, **options)
        except UserError as error:
            assert str(error).startswith(f"{path}: ")
            refused += 1
        else:
            assert clip == Clip.from_arrays(clip.t, clip.x, clip.y, clip.p, clip.sensor)
            assert np.isin(clip.p, (0, 1)).all()
    assert refused
