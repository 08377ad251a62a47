"""A dataset in the forms that other tools read."""

from pathlib import Path

from evsynth.errors import UserError
from evsynth.formats.dataset import Dataset
from evsynth.formats.exports import gesture_layouts, video
from evsynth.formats.exports.index import ExportedClip, without_names, write_index
from evsynth.formats.recordings.writing import Events, write_aedat4, write_hdf5, write_text
from evsynth.parallel import in_threads

WRITERS = {
    "tonic": gesture_layouts.write_tonic,
    "spikingjelly": gesture_layouts.write_spikingjelly,
    "aedat4": lambda clip, path: write_aedat4(Events.of(clip), path),
    "hdf5": lambda clip, path: write_hdf5(Events.of(clip), path, clip.duration_us),
    "csv": lambda clip, path: write_text(Events.of(clip), path),
    "mp4": video.write_mp4,
    "gif": video.write_gif,
}
LAYOUTS = {"tonic": gesture_layouts.lay_out_tonic, "spikingjelly": gesture_layouts.lay_out_spikingjelly}
SUFFIXES = {"hdf5": "h5"}
"""Where it is not the form's name."""


def export(dataset: Dataset, to: str, folder: Path, source: Dataset | None = None) -> list[str]:
    """Fill the empty `folder`, adding the labelled clips of `source`. Return what the user should know."""
    classes = dataset.classes if source is None else source.classes
    if unknown := [name for name in dataset.classes if name not in classes]:
        raise UserError(
            f"The class {unknown[0]!r} of {dataset.folder} is not among the source's, {classes}, so their "
            "labels cannot be shared. Export the dataset alone."
        )
    items = [ExportedClip.of(dataset, row, "dataset", classes) for row in dataset.rows]
    if source is not None:
        items += [
            ExportedClip.of(source, row, "source", classes) for row in source.rows if row.label is not None
        ]
    items = without_names(items)
    if to in LAYOUTS:
        paths, notes = LAYOUTS[to](items, classes, folder)
    else:
        suffix = SUFFIXES.get(to, to)
        paths, notes = {item: folder / "clips" / f"{item.name}.{suffix}" for item in items}, []
        (folder / "clips").mkdir()

    def write(item: ExportedClip) -> None:
        WRITERS[to](item.clip(), paths[item])

    list(in_threads(write, paths))
    write_index(folder, paths)
    return [f"Exported {len(paths):,} clips, listed with their labels in clips.csv.", *notes]
