"""`structrack list` and `structrack serve`."""

import click

import structrack
from structrack.cli.parameters import set_option
from structrack.media import CHANNELS


@click.command("list")
@click.argument("names", nargs=-1)
def list_trackers(names: tuple[str, ...]) -> None:
    """Show the trackers, their options and defaults."""
    from structrack.presets import PRESETS, resolve_options

    paragraphs = []
    for name in names or structrack.names():
        options = resolve_options(name, {})
        rows = [
            (f"{key}={value}", type(options).model_fields[key].description or "")
            for key, value in options.model_dump(mode="json").items()
        ]
        formatter = click.HelpFormatter(max_width=100)
        formatter.write_text(f"{name}: {PRESETS[name].summary}")
        with formatter.indentation():
            formatter.write_dl(rows)
        paragraphs.append(formatter.getvalue())
    click.echo("\n".join(paragraphs), nl=False)


@click.command()
@click.argument("name")
@set_option
@click.option("--long-term", is_flag=True, help="Report a lost target as absent.")
@click.option(
    "--channel",
    type=click.Choice(CHANNELS),
    default="color",
    show_default=True,
    help="The images to ask the client for.",
)
def serve(name: str, settings: dict[str, str], long_term: bool, channel: str) -> None:
    """Run a tracker as a TraX server, for the VOT toolkit."""
    from structrack.presets import resolve_options

    resolve_options(name, settings)
    structrack.serve(name, long_term=long_term, channel=channel, points=False, **settings)


COMMANDS = (list_trackers, serve)
