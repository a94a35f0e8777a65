"""Options and output that several commands share."""

from collections.abc import Iterable
from pathlib import Path

import click

PATH = click.Path(path_type=Path)


def parse_settings(_: click.Context, __: click.Parameter, pairs: Iterable[str]) -> dict[str, str]:
    settings: dict[str, str] = {}
    for pair in pairs:
        key, equals, value = (part.strip() for part in pair.partition("="))
        if not (key and equals):
            raise click.BadParameter(f"expected KEY=VALUE, got {pair!r}")
        if key in settings:
            raise click.BadParameter(f"{key} is given twice")
        settings[key] = value
    return settings


set_option = click.option(
    "--set",
    "settings",
    metavar="KEY=VALUE",
    multiple=True,
    callback=parse_settings,
    help="Set a tracker option; `structrack list` shows them. Repeatable.",
)


def note(message: str) -> None:
    """Tell the user something, on stderr, so that stdout holds only a command's product."""
    click.echo(message, err=True)
