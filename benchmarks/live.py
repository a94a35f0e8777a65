"""How long a row follows its frame, with `fusion` at 720p: python benchmarks/live.py [CASE ...]

A camera on the loopback interface sends 30 frames a second to `structrack track`. The time runs
from the sending of a frame's first byte to the reading of its row from standard output.
"""

import subprocess
import sys
import tempfile
import threading
import time

import click
import numpy as np
from clips import LOOP, Clip
from streaming import Camera, encode
from tabulate import tabulate

CLIP, FPS = Clip((1280, 720), 100), 30
SETTLING = 60  # frames; FFmpeg studies the first ones before it hands any over
CASES = {  # the protocol, and further options
    "mjpeg": ("mjpeg",),
    "flv": ("flv",),
    "flv-render": ("flv", "--render", "tracked.mp4"),
    "pipe": ("flv",),
    "rtsp": ("rtsp",),
    "mpegts": ("mpegts",),
}


def _feed(pipe, chunks, sent, is_read):
    """The clock starts once the command has read the first frames."""
    with pipe:
        pipe.write(b"".join(chunks[: SETTLING // 2]))
        pipe.flush()
        sent += [0.0] * (SETTLING // 2)
        is_read.wait()
        start = time.monotonic()
        for index, chunk in enumerate(chunks[SETTLING // 2 :]):
            time.sleep(max(start + index / FPS - time.monotonic(), 0))
            sent.append(time.monotonic())
            pipe.write(chunk)
            pipe.flush()


def _measure(case: str, length: int) -> list[str]:
    (protocol, *options), images = CASES[case], CLIP.images()
    chunks = encode((images[n % LOOP] for n in range(SETTLING + length)), protocol, FPS)
    box = ",".join(map(str, CLIP.regions()[0].box))
    with Camera(chunks, protocol, FPS) as camera, tempfile.TemporaryDirectory() as folder:
        source = "-" if case == "pipe" else camera.url
        command = [sys.executable, "-m", "structrack", "track", source, "--box", box, *options]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with subprocess.Popen(command, cwd=folder, **pipes) as process:
            is_read = threading.Event()
            if case == "pipe":
                arguments = process.stdin, chunks, camera.sent, is_read
                threading.Thread(target=_feed, args=arguments, daemon=True).start()
            process.stdout.readline()
            is_read.set()
            rows = {int(row.partition(b",")[0]): time.monotonic() for row in process.stdout}
            if process.wait():
                raise click.ClickException(process.stderr.read().decode())
    ms = [1000 * (at - camera.sent[frame - 1]) for frame, at in rows.items() if frame > SETTLING]
    return [case, *(f"{each:.0f}" for each in np.percentile(ms, (50, 99))), f"{length - len(ms)}"]


@click.command(help=__doc__)
@click.argument("cases", nargs=-1, type=click.Choice(list(CASES)))
@click.option("--frames", default=900, show_default=True)
def main(cases: tuple[str, ...], frames: int) -> None:
    rows = [_measure(case, frames) for case in cases or CASES]
    print(tabulate(rows, ["Case", "Median, ms", "99th percentile, ms", "Dropped"], "github"))


if __name__ == "__main__":
    main()
