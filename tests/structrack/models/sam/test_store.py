import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from structrack.models.cache import Checkpoint
from structrack.models.sam import store
from structrack.models.sam.graphs import GRAPHS
from structrack.models.segmenter import Segmenter

TRACK = """
import sys
sys.modules.update(torch=None, transformers=None)
import numpy as np
from structrack.models.segmenter import Segmenter
crop = np.zeros((256, 256, 3), np.uint8)
crop[100:150, 80:140] = 255
segmenter = Segmenter()
segmenter.start(crop, (80, 100, 60, 50))
prediction = segmenter.predict(crop)
print(np.sum(prediction.crop_logits(prediction.best) > 0))
"""


def test_offline_the_error_names_the_folder_to_copy(python, tmp_path):
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    run = python("-c", TRACK, env={"STRUCTRACK_CACHE": str(tmp_path)} | offline)
    assert f"sam2.1-hiera-tiny-v2 into {tmp_path}" in run.err


def test_a_copied_export_tracks_without_the_hub(python, sam_export, tmp_path):
    shutil.copytree(
        sam_export, tmp_path / sam_export.name, ignore=shutil.ignore_patterns("*float32*")
    )
    script = "import sys; sys.modules.update(huggingface_hub=None)" + TRACK
    run = python("-c", script, env={"STRUCTRACK_CACHE": str(tmp_path)})
    assert int(run.succeeded()) == pytest.approx(60 * 50, rel=0.1)


def test_a_killed_build_is_redone_with_progress_and_without_pytorch(
    python, sam_export, tmp_path, monkeypatch
):
    cache = tmp_path / "cache"
    for name in ("torch", "transformers"):  # hidden from the child process too
        (tmp_path / f"{name}.py").write_text("raise ImportError")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setenv("STRUCTRACK_CACHE", str(cache))
    with subprocess.Popen(
        [sys.executable, "-c", TRACK], stderr=subprocess.PIPE, text=True
    ) as first:
        assert any("1/8" in line for line in first.stderr)
        first.kill()
    assert list(cache.rglob("*.onnx"))
    assert not (cache / sam_export.name).exists()

    run = python("-c", TRACK)
    assert int(run.succeeded()) == pytest.approx(60 * 50, rel=0.1)  # so nothing else is on stdout
    assert "8/8" in run.err
    assert [path.name for path in cache.iterdir() if path.is_dir()] == [sam_export.name]


def test_a_failed_build_is_reported_and_not_cached(sam_export, tmp_path, monkeypatch):
    monkeypatch.setenv("STRUCTRACK_CACHE", str(tmp_path))
    monkeypatch.setattr(Checkpoint, "download", lambda _, name, advice: tmp_path / name)
    with pytest.raises(RuntimeError, match=r"^Cannot build .*No such file.*config\.json'$"):
        store.export_folder()
    assert not (tmp_path / sam_export.name).exists()


def test_an_export_of_the_older_kind_is_recognised(tmp_path):
    for name in GRAPHS:
        (tmp_path / f"{name}.int8.onnx").touch()
    np.savez(tmp_path / "embeddings.npz", no_memory=0, image_ages=0, pointer_ages=0)
    with pytest.raises(RuntimeError, match=r"export of structrack 0\.2.*Leave out `export`"):
        Segmenter(export=tmp_path)


def test_an_incomplete_copy_is_named(tmp_path):
    with pytest.raises(RuntimeError, match=r"lacks image_encoder\.int8\.onnx"):
        Segmenter(export=tmp_path)
