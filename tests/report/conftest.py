import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from evsynth.events.clip import Clip
from evsynth.formats.dataset import Dataset, write_dataset
from evsynth.formats.rows import Row
from evsynth.report.build import Build
from evsynth.report.publish import write_report

MARKUP = "</script><b>x"
CLASSES = ["wave", MARKUP]
SOURCE = {"title": f"Waves | {MARKUP}", "credit": "a public archive", "license": "CC-BY-4.0", "real": True}
PROVENANCE = {
    "kind": "built",
    "source": SOURCE | {"url": "https://example.org/waves"},
    "models": {"codec": "ab" * 32},
    "settings": {"dataset": {"clips_per_class": 30}},
}
METRICS = {
    "gate": {"yield": 0.875, "candidates": 400, "validation_accuracy": 0.96, "validation_clips": 100},
    "usefulness": {"test_clips": 0, "trained_on_generated": None, "trained_on_source": None},
}


@pytest.fixture(scope="session")
def publish(random_clip):
    """Fill a workspace with a source and a built dataset of 60 clips, and return the dataset's folder."""

    def publish(root):
        folder = root / "data/dataset"
        for name in ("dvc.yaml", "flows/build_dataset.py", "data/dataset/rejected.parquet"):
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).touch()
        common = {"label": 0, "split": "train", "prompt": MARKUP}
        dot = Clip.from_arrays([0], [7], [9], [1], (20, 12), 100_000)
        write_dataset(root / "data/real", [(dot, Row(clip_id=41, **common))], CLASSES, {})

        refused = [
            common | {"candidate": 1, "reason": reason, "copy_distance": distance, "class_name": "wave"}
            for reason, distance in (("wrong class", 2.0), ("copy", 0.5), ("saturated", 0.9), ("empty", None))
        ]
        pq.write_table(pa.Table.from_pylist(refused), folder / "rejected.parquet")
        write_dataset(root / "rejects", [(random_clip(), Row(**row)) for row in refused], CLASSES, {})
        write_dataset(root / "uncleaned", [(random_clip(n=700), Row(clip_id=3, **common))], CLASSES, {})

        # Clip 0 has ON at the top right at its start, and OFF at the bottom left at its end.
        corners = Clip.from_arrays([0, 99_999], [19, 0], [0, 11], [1, 0], (20, 12), 100_000)
        clips = [corners, random_clip(n=0), *map(random_clip, range(2, 60))]
        rows = [
            {
                "label": i % 2,
                "split": "train" if i < 50 else "validation",
                "prompt": f"Wording {i} slowly" if i else MARKUP,
                "seed": 2**62 + 1 + i,
                "confidence": i / 100,
                "nearest_clip": 41,
            }
            for i in range(60)
        ]
        write_dataset(folder, zip(clips, map(Row.from_cells, rows), strict=True), CLASSES, PROVENANCE)

        statuses = (("train", None), ("held_out", None), ("dropped", "nearer to another class"))
        prompts = [
            {
                "prompt": MARKUP,
                "class_name": "wave",
                "status": status,
                "reason": why,
                "umap_x": i,
                "umap_y": 0,
            }
            for i, (status, why) in enumerate(statuses)
        ]
        shares = {"edges": [0, 1, 2], "generated": [0.5, 0.5], "source": [float("nan"), 1.0]}
        quality = {
            "confusion": [[31, 2], [5, 26]],
            "yield_by_class": {"wave": 0.75, MARKUP: 0.8},
            "distributions": dict.fromkeys(("events_per_second", "on_share", "interval_us"), shares),
        }
        samples = (Dataset(root / name) for name in ("rejects", "uncleaned"))
        write_report(folder, Build(prompts, METRICS, quality, *samples))
        return folder

    return publish


@pytest.fixture(scope="session")
def built(publish, tmp_path_factory):
    return publish(tmp_path_factory.mktemp("workspace"))
