"""Measure the models and the dataset. Nothing has learned from the source's test clips."""

from evsynth.files import new_file
from evsynth.formats.dataset import Dataset
from evsynth.quality.evaluation import totals, write_measures, yields
from evsynth.report.sheet import comparison
from evsynth.workspace import Workspace
from evsynth.workspace.measuring import Measuring
from evsynth.workspace.settings import Settings

USES_GPU = True


def run(workspace: Workspace, settings: Settings) -> None:
    real, dataset = Dataset(workspace.real), Dataset(workspace.synthesis)
    measuring = Measuring(workspace, settings, real, dataset)
    gate, yield_by_class = yields(dataset)
    metrics = {"dataset": totals(dataset), **measuring.models(), **measuring.clips(), "gate": gate}
    quality = {key: metrics.pop(key) for key in ("confusion", "distributions")}
    write_measures(workspace.metrics, metrics)
    write_measures(workspace.quality, quality | {"yield_by_class": yield_by_class})
    with new_file(workspace.comparison) as partial:
        comparison(real, dataset).save(partial)
