import typer

from evsynth.cli.options import DatasetArgument
from evsynth.errors import UserError

SHOWN = 20


def verify(folder: DatasetArgument) -> None:
    """Check a dataset's schema, hashes, counts, order and bounds."""
    from evsynth.formats.dataset import Dataset
    from evsynth.formats.verify import faults

    dataset = Dataset(folder)
    found = list(faults(dataset))
    if found:
        more = [f"and {len(found) - SHOWN} more"] if len(found) > SHOWN else []
        lines = "\n  ".join(found[:SHOWN] + more)
        raise UserError(f"{folder} is not sound. Get or build it again.\n  {lines}")
    events = sum(row.n_events for row in dataset.rows)
    typer.echo(f"{folder} is sound: {len(dataset):,} clips and {events:,} events match the manifest.")
