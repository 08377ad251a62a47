"""Each stage of a gesture build, at two sizes; growth; and workers. It wants a quiet machine, and for the
default sizes about 40 minutes of two cores and 4 GB of disk.

    python benchmarks/scale.py [--clips 1000] [--seconds 2]
"""

import argparse
import shutil
import tempfile
from pathlib import Path

from commands import cost, header, row

from evsynth.formats.dataset import Dataset
from evsynth.workspace import Workspace
from evsynth.workspace.graph import read_stages
from evsynth.workspace.params import edit_params

CLASSES, LAST_STAGES = 10, ("synthesize", "evaluate", "publish")


def built(workspace, clips, stages, afresh=True, **compute):
    """The cost of each stage, with DVC's own work."""
    compute = {"compute.scheduler": compute.get("scheduler"), "compute.workers": compute.get("workers")}
    edit_params(workspace.params, {"dataset.clips_per_class": clips // CLASSES} | compute)
    if afresh:
        shutil.rmtree(workspace.scratch, ignore_errors=True)
    return {
        name: cost("dvc", "repro", "--force", "--single-item", name, cwd=workspace.root) for name in stages
    }


def total(costs):
    return sum(own.seconds for own in costs.values())


def measure(workspace, clips, seconds):
    small = built(workspace, clips, read_stages(workspace))
    first = Dataset(shutil.copytree(workspace.dataset, workspace.root.with_name("first")))
    idle = cost("dvc", "repro", cwd=workspace.root)

    more = clips // 10
    grown, dataset = built(workspace, clips + more, LAST_STAGES, afresh=False), Dataset(workspace.dataset)
    same = all(first.clip(a) == dataset.clip(b) for a, b in zip(first.rows, dataset.rows, strict=False))
    alone = built(workspace, more, LAST_STAGES)
    header("Build", "synthesize", "With evaluate and publish")
    for title, costs in [(f"{clips:,} clips grown by {more:,}", grown), (f"{more:,} clips afresh", alone)]:
        row(title, f"{costs['synthesize'].seconds:.1f} s", f"{total(costs):.1f} s")
    print(
        f"\nThe first clips are unchanged: {same}. With nothing to do, dvc repro takes {idle.seconds:.1f} s."
    )

    header(f"synthesize of {clips:,} clips on", "Time", "Same files as in one process")
    for workers in (1, 2):
        costs = built(workspace, clips, ["synthesize"], scheduler="local", workers=workers)
        row(
            f"{workers} Dask workers",
            f"{total(costs):.1f} s",
            Dataset(workspace.synthesis).hashes == first.hashes,
        )

    large = built(workspace, 10 * clips, LAST_STAGES)
    header("Stage", f"{clips:,} clips", f"{10 * clips:,} clips", "Ratios")
    for name, own in small.items():
        big = large.get(name)
        row(name, own, big or "", f"{big.seconds / own.seconds:.1f}, {big.mib / own.mib:.2f}" if big else "")
    print(f"\nsynthesize runs at {10 * clips * seconds / large['synthesize'].seconds:.1f}× real time.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--clips", type=int, default=1000, help="the smaller size, a multiple of 100")
    parser.add_argument("--seconds", type=float, default=2.0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        cost("evsynth", "init", "workspace", "--set", f"dataset.seconds={options.seconds}", cwd=scratch)
        measure(Workspace(Path(scratch, "workspace")), options.clips, options.seconds)
