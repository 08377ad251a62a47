"""The `evsynth` command. Commands import the library inside their bodies, so that `--help` is instant."""

import pkgutil
import sys
from importlib import import_module

import typer

from evsynth.cli import commands
from evsynth.errors import UserError
from evsynth.stopping import handled, leave

app = typer.Typer(
    help="Describe a motion in words, get a labelled event-camera dataset.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.callback()(lambda: None)
for module in pkgutil.iter_modules(commands.__path__):
    app.command()(getattr(import_module(f"{commands.__name__}.{module.name}"), module.name))


def main() -> None:
    try:
        with handled(leave):
            app()
    except (UserError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(UserError.STATUS if isinstance(error, UserError) else 1)
