"""What the commands that take a dataset share."""

from pathlib import Path
from typing import Annotated

import typer

DatasetArgument = Annotated[Path, typer.Argument(metavar="DIR", help="A dataset's folder.")]
