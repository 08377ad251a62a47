"""Workspaces that a benchmark builds in its own process, and jobs whose results are kept."""

import json
import shutil
import time

import torch
from commands import header, row

from evsynth.formats.dataset import Dataset, write_dataset
from evsynth.formats.rows import Row
from evsynth.parallel import in_processes
from evsynth.sections import merged
from evsynth.training.device import one_thread
from evsynth.training.loop import Run
from evsynth.workspace import Workspace
from evsynth.workspace.configuration import load_settings
from evsynth.workspace.init import create_workspace
from evsynth.workspace.params import nested
from evsynth.workspace.runner import run_stage
from evsynth.workspace.scratch import digest
from evsynth.workspace.training import trained_classifier


def dotted(settings):
    return merged(*(nested(key, value) for key, value in settings.items()))


def new_workspace(folder, recipe, values):
    """What `evsynth init` writes, for jobs that each have one core."""
    create_workspace(folder, recipe, merged(values, {"compute": {"workers": 1}}), force=True)
    return Workspace(folder.resolve())


def run(workspace, *stages):
    """Run stages as `dvc repro` would, and return the seconds that they took."""
    start = time.perf_counter()
    for stage in ("fingerprint", *stages):
        run_stage(workspace, stage)
    return time.perf_counter() - start


def curate(workspace):
    """Workspaces side by side that have the same prompts share their curation."""
    settings = load_settings(workspace)
    key = digest(
        [workspace.prompt_file(settings.source.name).read_text(), settings.source.classes, settings.text.name]
    )
    kept = workspace.root.parent / f"prompts-{key[:16]}.parquet"
    if not kept.exists():
        # Numba would leave torch with a thread for each core.
        with one_thread():
            run(workspace, "curate")
        shutil.copyfile(workspace.curated, kept)
    shutil.copyfile(kept, workspace.curated)


def results(jobs):
    """Call each (function, folder, *arguments) on a core of its own. A folder keeps its job's result, so a
    benchmark that is stopped goes on where it was."""
    return list(in_processes(_result, jobs))


def _result(job):
    work, folder, *arguments = job
    kept = folder / "result.json"
    if not kept.exists():
        torch.set_num_threads(1)
        folder.mkdir(parents=True, exist_ok=True)
        kept.write_text(json.dumps(work(folder, *arguments)))
    return json.loads(kept.read_text())


def table(titles, rows):
    header(*titles)
    for cells in rows:
        row(*cells)
    print()


def spread(values, style=".1f"):
    """The mean, with the least and the most."""
    mean = f"{sum(values) / len(values):{style}}"
    return f"{mean} ({min(values):{style}}–{max(values):{style}})" if len(values) > 1 else mean


def taught(folder, labelled, classes, settings, augmentation):
    """A new classifier that has learned from (clip, class name) pairs, which are kept in `folder`."""
    write_dataset(folder, ((clip, Row(label=classes.index(name))) for clip, name in labelled), classes, {})
    return trained_classifier([Dataset(folder)], settings, augmentation, Run(0, folder / "checkpoint"))[0]
