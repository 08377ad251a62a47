"""One clip as one file of events."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from evsynth.events.clip import Clip

PACKET_EVENTS = 65_536


def write_aedat4(clip: Clip, path: Path) -> None:
    from faery import EVENTS_DTYPE, file_encoder

    events = clip.events.astype(EVENTS_DTYPE)
    packets = (events[start : start + PACKET_EVENTS] for start in range(0, len(events), PACKET_EVENTS))
    file_encoder.events_to_file(packets, path, dimensions=tuple(clip.sensor), file_type="aedat")


def write_hdf5(clip: Clip, path: Path) -> None:
    """DSEC's layout. `ms_to_idx[ms]` is the first event at or after that millisecond."""
    import h5py

    with h5py.File(path, "w") as file:
        for name in "txyp":
            file.create_dataset(
                f"events/{name}",
                data=getattr(clip, name),
                compression="gzip",
                compression_opts=1,
                shuffle=True,
            )
        file["t_offset"] = np.int64(0)
        file["ms_to_idx"] = np.searchsorted(clip.t, np.arange(0, clip.duration_us + 1000, 1000))
        file.attrs.update(clip.sensor._asdict(), duration_us=clip.duration_us)


def write_csv(clip: Clip, path: Path) -> None:
    table = pa.table({name: getattr(clip, name) for name in "txyp"})
    with path.open("wb") as file:
        file.write(b"t,x,y,p\n")
        pyarrow.csv.write_csv(table, file, pyarrow.csv.WriteOptions(include_header=False))
