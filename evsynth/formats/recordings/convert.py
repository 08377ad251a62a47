"""Any recording to a Parquet table in order of time, in bounded memory."""

from collections.abc import Iterable
from pathlib import Path

from evsynth.errors import UserError
from evsynth.events.clip import Clip, Sensor
from evsynth.events.scaling import growth, scale
from evsynth.formats.dataset import Dataset
from evsynth.formats.recordings.ordering import sorted_on_disk
from evsynth.formats.recordings.recording import CHUNK_EVENTS, Chunk, Recording, clip_start
from evsynth.formats.recordings.table import write_table


def shared_sensor(folder: Path) -> Sensor:
    """The one sensor that all clips of a dataset have."""
    sensors = {row.sensor for row in Dataset(folder).rows}
    if len(sensors) != 1:
        found = f"clips of {len(sensors)} sizes" if sensors else "no clips"
        raise UserError(f"{folder} has {found}. Name a dataset whose clips share a sensor.")
    return sensors.pop()


def convert(recording: Recording, path: Path, onto: Sensor | None = None, size: int = CHUNK_EVENTS) -> int:
    """Write the table, on the file's own clock and scaled `onto` a sensor if given. Returns its length."""
    if onto is not None:
        recording.known_sensor()
    # Nearly every file is in order as far as its chunks go, and is then read only once.
    count = _write(recording, (chunk.in_order() for chunk in recording.chunks(size)), path, onto)
    if count is None:
        count = _write(recording, sorted_on_disk(recording.chunks(size), path.parent, size), path, onto)
    assert count is not None
    return count


def _write(recording: Recording, chunks: Iterable[Chunk], path: Path, onto: Sensor | None) -> int | None:
    """The number of events written, or None as soon as a chunk starts before the last one's end."""
    count, start, end = 0, 0, None
    with write_table(path, onto or recording.sensor) as write:
        for chunk in chunks:
            if end is None:
                start = clip_start(chunk.t[0])
            elif chunk.t[0] < end:
                return None
            end = chunk.t[-1]
            for part in _scaled(chunk, start, recording.known_sensor(), onto) if onto else [chunk]:
                write(part)
                count += len(part.t)
    return count


def _scaled(chunk: Chunk, start: int, sensor: Sensor, onto: Sensor) -> Iterable[Chunk]:
    """Scaled on the clock that `read` would give it, so that the same events stay."""
    step = max(CHUNK_EVENTS // growth(sensor, onto), 1)
    for at in range(0, len(chunk.t), step):
        t, x, y, p = chunk.select(slice(at, at + step))
        clip = scale(Clip(t - start, x, y, p, sensor, int(t[-1] - start) + 1), onto)
        yield Chunk(clip.t + start, clip.x, clip.y, clip.p)
