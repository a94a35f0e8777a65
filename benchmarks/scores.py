"""Scores of replayed runs, with intervals over sequences. Seeds count as repetitions."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from replay import FAILED, INITIALISED, Protocol, Run, identifier, sequence_names
from vot.dataset import load_sequence
from vot.region import Special, calculate_overlaps
from vot.region.io import read_trajectory

from structrack.vot.analysis import frames as frame_scores
from structrack.vot.analysis.bootstrap import Estimate, Statistic, estimate, ratio, total
from structrack.vot.analysis.official_sums import eao_statistic, eao_terms
from structrack_core.arrays import Array

EAO_LOW, EAO_HIGH = 108, 371  # VOT2015's interval
FRAME = np.dtype([*frame_scores.FRAME.descr, ("code", int), ("confidence", float)])


class Results:
    """One tracker's runs under one protocol: ours by seed, or a reference's by its folder."""

    def __init__(self, root: Path, spec: str, protocol: Protocol, seeds: int) -> None:
        self.names = sequence_names(root / protocol.workspace)
        self.runs = [
            [
                _measure(root, protocol, name, path)
                for path in _paths(root, spec, protocol, seeds, name)
            ]
            for name in self.names
        ]

    def pooled(self, only: set[str] | None = None) -> list[Array]:
        """Each sequence's frames, over all repetitions."""
        chosen = zip(self.names, self.runs, strict=True)
        return [np.concatenate(runs) for name, runs in chosen if only is None or name in only]

    def eao(self) -> Statistic:
        terms = [
            np.mean([eao_terms(run["overlap"], *_marks(run), EAO_HIGH) for run in runs], axis=0)
            for runs in self.runs
        ]
        return eao_statistic(np.array(terms), EAO_LOW, EAO_HIGH)

    def accuracy(self) -> Statistic:
        means = [np.mean([_accuracy(run) for run in runs]) for runs in self.runs]
        lengths = [len(runs[0]) for runs in self.runs]
        return ratio([(mean * length, length) for mean, length in zip(means, lengths, strict=True)])

    def failures(self) -> Statistic:
        return total([np.mean([len(_marks(run)[1]) for run in runs]) for runs in self.runs])

    def auc(self, only: set[str] | None = None) -> Statistic:
        return frame_scores.SUCCESS.of(self.pooled(only))

    def precision(self) -> Statistic:
        return frame_scores.PRECISION.of(self.pooled())


def separation(results: list[Results]) -> tuple[float, int]:
    """Area under the ROC curve of confidence, between overlaps above 0.5 and of 0; and the 0s."""
    frames = np.concatenate([frames for each in results for frames in each.pooled()])
    frames = frames[np.isfinite(frames["confidence"])]
    held, lost = (
        frames["confidence"][frames["overlap"] > 0.5],
        np.sort(frames["confidence"][frames["overlap"] == 0]),
    )
    below = sum(np.searchsorted(lost, held, side).mean() for side in ("left", "right")) / 2
    return below / len(lost), len(lost)


def interval(statistic: Statistic) -> Estimate:
    return estimate(statistic.value(), statistic.resampled())


def difference(first: Statistic, second: Statistic) -> Estimate:
    """Paired: both are resampled over the same sequences."""
    return estimate(first.value() - second.value(), first.resampled() - second.resampled())


def _paths(root: Path, spec: str, protocol: Protocol, seeds: int, name: str) -> list[Path]:
    if seeds:
        return [Run(spec, protocol, seed).trajectory(root, name) for seed in range(seeds)]
    folder = root / protocol.workspace / "results" / identifier(spec) / protocol.experiment / name
    return sorted(folder.glob(f"{name}_0??.*"))


def _marks(run: Array) -> tuple[list[int], list[int]]:
    return tuple(np.flatnonzero(run["code"] == code).tolist() for code in (INITIALISED, FAILED))


def _accuracy(run: Array) -> float:
    restarted = np.convolve(run["code"] == INITIALISED, np.ones(frame_scores.BURN_IN))[: len(run)]
    counted = (run["code"] < 0) & (restarted == 0)
    return run["overlap"][counted].mean() if counted.any() else 0.0


@cache
def _sequence(folder: Path) -> Any:
    return load_sequence(str(folder))


def _measure(root: Path, protocol: Protocol, name: str, path: Path) -> Array:
    """A trajectory's frames, kept beside it because rasterised overlaps are slow."""
    kept = path.with_name(f"{path.stem}_frames.npy")
    if kept.exists() and kept.stat().st_mtime >= path.stat().st_mtime:
        return np.load(kept)
    sequence = _sequence(root / protocol.workspace / "sequences" / name)
    truth = [sequence.groundtruth(index) for index in protocol.order(len(sequence))]
    regions = read_trajectory(str(path))
    frames = np.zeros(len(regions), FRAME)
    frames["scored"] = True
    frames["code"] = [region.code if isinstance(region, Special) else -1 for region in regions]
    if not protocol.restarts:
        regions[0] = truth[0]  # OTB counts the first frame
    frames["overlap"] = calculate_overlaps(regions, truth, sequence.size)
    frames["centre_error"] = frame_scores.centre_errors(regions, truth)
    confidence = path.with_name(f"{path.stem}_confidence.value")
    frames["confidence"] = np.loadtxt(confidence) if confidence.exists() else np.nan
    np.save(kept, frames)
    return frames
