import json
import shutil
from dataclasses import replace

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from evsynth.errors import UserError
from evsynth.formats.dataset import Dataset, write_dataset
from evsynth.formats.rows import Row
from evsynth.formats.verify import faults


def found(folder):
    try:
        return "\n".join(faults(Dataset(folder)))
    except UserError as error:
        return str(error)


def flip(path, position):
    content = bytearray(path.read_bytes())
    content[position] ^= 1
    path.write_bytes(content)


def save(dataset, table):
    pq.write_table(
        table.replace_schema_metadata(dataset.manifest.schema.metadata), dataset.path("manifest.parquet")
    )


def test_the_command_passes_a_sound_dataset_and_names_each_faulty_file(dataset, run):
    assert "12 clips" in run("evsynth", "verify", dataset.folder)
    dataset.path("events/00000.parquet").unlink()
    flip(dataset.path("events/00002.parquet"), 200)
    shutil.copy(dataset.path("events/00001.parquet"), dataset.path("events/copy.parquet"))
    printed = run("evsynth", "verify", dataset.folder, fails=True)
    assert "events/00000.parquet: missing" in printed
    assert "events/00002.parquet: changed or damaged" in printed
    assert "events/copy.parquet: not listed" in printed
    assert "00001" not in printed


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("n_events", 7, "clip 6 has 304 events, not 7"),
        ("n_events", None, "n_events has empty cells"),
        ("row_group", 0, "do not name the 5 clips"),
        ("row_group", 99, "do not name the 5 clips"),
        ("clip_id", 5, "ids must rise"),
        ("clip_id", 60, "is not in row group 1"),
        ("width", 19, "has x from 0 to 19"),
        ("height", 0, "height holds 0, outside 1 to"),
        ("duration_us", 50_000, "has t from"),
        ("label", 1, "not the class 'wave'"),
        ("label", -3, "label holds -3, outside 0 to 2"),
        ("split", "test", "split 'test'"),
        ("file", "../elsewhere.parquet", "outside the dataset"),
    ],
)
def test_a_manifest_that_disagrees(dataset, column, value, message):
    rows = dataset.manifest.to_pylist()
    rows[6][column] = value
    save(dataset, pa.Table.from_pylist(rows, schema=dataset.manifest.schema))
    assert message in found(dataset.folder)
    assert "manifest.parquet" in found(dataset.folder)


def test_a_manifest_with_a_row_or_a_column_less_or_a_column_more(dataset):
    save(dataset, dataset.manifest.slice(1))
    assert "disagrees with events/00000.parquet" in found(dataset.folder)
    save(dataset, dataset.manifest.drop_columns("width"))
    assert "column width is missing" in found(dataset.folder)
    save(dataset, dataset.manifest.set_column(5, "width", pa.array(["20"] * 12)))
    assert "column width holds string" in found(dataset.folder)
    save(dataset, dataset.manifest.append_column("note", pa.array(["mine"] * 12)))
    assert found(dataset.folder) == ""


def test_events_out_of_order_or_range(tmp_path, clips):
    bad = [clips[5].select(slice(None, None, -1)), replace(clips[5], p=clips[5].p * 2 - 1)]
    write_dataset(tmp_path, [(clip, Row(label=0, split="train")) for clip in bad], ["a"], {})
    assert "events/00000.parquet: clip 0 is not in order of time" in found(tmp_path)
    assert "events/00000.parquet: clip 1 has p from -1 to 1" in found(tmp_path)


def test_a_newer_format_is_refused_by_name(dataset):
    table = dataset.manifest.replace_schema_metadata({"evsynth": json.dumps({"format": 2})})
    pq.write_table(table, dataset.path("manifest.parquet"))
    assert "dataset format 2" in found(dataset.folder)


def test_a_flipped_bit_in_the_manifest_is_found_or_harmless(dataset):
    path = dataset.path("manifest.parquet")
    for position in range(0, path.stat().st_size, 23):
        flip(path, position)
        if not found(dataset.folder):
            again = Dataset(dataset.folder)
            assert (again.rows, again.provenance) == (dataset.rows, dataset.provenance), position
        flip(path, position)


def test_a_flipped_bit_in_a_shard_does_not_load(dataset):
    path = dataset.path("events/00001.parquet")
    times = pq.read_metadata(path).row_group(0).column(1)
    flip(path, times.data_page_offset + times.total_compressed_size - 50)
    with pytest.raises(UserError, match=r"00001\.parquet is missing or damaged"):
        dataset.clip(dataset.rows[5])
