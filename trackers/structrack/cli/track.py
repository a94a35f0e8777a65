"""`structrack track`."""

import re
from pathlib import Path

import click

from structrack.cli.parameters import PATH, note, set_option

DEFAULT_TRACKER = "fusion"


def _numbers(_: click.Context, option: click.Parameter, texts: list[str]) -> list[list[float]]:
    regions = []
    for text in texts:
        try:
            values = [float(part) for part in re.split(r"\s*[,;]\s*|\s+", text.strip("()[] "))]
        except ValueError:
            values = []
        is_polygon = len(values) >= 6 and len(values) % 2 == 0
        if not (len(values) == 4 if option.name == "boxes" else is_polygon):
            raise click.BadParameter(f"expected {option.metavar} with decimal points, got {text!r}")
        regions.append(values)
    return regions


def _frame_range(_: click.Context, __: click.Parameter, text: str) -> tuple[int | None, int | None]:
    found = re.fullmatch(r"([0-9]+)?[:-]([0-9]+)?", text.strip())
    first, last = (int(part) if part else None for part in found.groups()) if found else (0, 0)
    if 0 in (first, last) or (first and last and first > last):
        raise click.BadParameter(f"expected FIRST:LAST, counted from 1, got {text!r}")
    return first, last


@click.command()
@click.argument("source", type=PATH)
@click.option(
    "--box", "boxes", metavar="X,Y,W,H", multiple=True, callback=_numbers, help="A first box."
)
@click.option(
    "--polygon",
    "polygons",
    metavar="X1,Y1,X2,Y2,X3,Y3,...",
    multiple=True,
    callback=_numbers,
    help="A first polygon.",
)
@click.option(
    "--mask",
    "masks",
    type=PATH,
    metavar="IMAGE",
    multiple=True,
    help="A first mask on black, or several by number or colour.",
)
@click.option(
    "--annotation",
    "annotations",
    type=PATH,
    metavar="PATH",
    multiple=True,
    help="Start each object of this file or folder where it is first annotated.",
)
@click.option(
    "--row", type=click.IntRange(min=1), metavar="N", help="Start on this row of it instead."
)
@click.option("--tracker", metavar="NAME", default=DEFAULT_TRACKER, show_default=True)
@set_option
@click.option(
    "--frames",
    metavar="FIRST:LAST",
    default=":",
    callback=_frame_range,
    help="Only these frames, counted from 1; either end may be left out.",
)
@click.option("--out", type=PATH, metavar="FILE", help="Write the rows here, not to stdout.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["csv", "jsonl", "vot"]),
    help="[default: by the suffix of --out, else csv]",
)
@click.option("--render", type=PATH, metavar="VIDEO", help="Write a video with the targets drawn.")
@click.option(
    "--debug", is_flag=True, help="Also draw superpixels, candidates and the filter's box."
)
@click.option("--overwrite", is_flag=True, help="Replace existing output files.")
def track(
    source: Path,
    boxes: list[list[float]],
    polygons: list[list[float]],
    masks: tuple[Path, ...],
    annotations: tuple[Path, ...],
    row: int | None,
    tracker: str,
    settings: dict[str, str],
    frames: tuple[int | None, int | None],
    out: Path | None,
    form: str | None,
    render: Path | None,
    debug: bool,
    overwrite: bool,
) -> None:
    """Follow targets through a video file or an image folder.

    Each --box, --polygon, --mask and --annotation adds targets; they are numbered in that order.
    With none, a window opens for drawing boxes.
    """
    from structrack.media.allocator import reuse_frame_memory
    from structrack.regions import Region
    from structrack.video import run
    from structrack.video.outputs import Outputs
    from structrack.video.starts import Starts

    if debug and not render:
        raise click.UsageError("--debug draws into the video of --render; give that too")
    if row and not annotations:
        raise click.UsageError("--row needs an --annotation file")
    reuse_frame_memory()
    typed = [*map(Region.from_box, boxes), *map(Region.from_points, polygons)]
    starts = Starts(typed, list(masks), list(annotations), row)
    outputs = Outputs(None if out == Path("-") else out, form, render, debug, overwrite)
    run.track(run.Request(source, tracker, settings, starts, *frames), outputs, note)
