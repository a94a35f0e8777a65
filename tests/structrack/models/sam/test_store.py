import shutil

import pytest

from structrack.models.cache import Checkpoint
from structrack.models.sam import store
from structrack.models.segmenter import Segmenter

WITHOUT_PYTORCH = """
import sys
sys.modules.update(torch=None, transformers=None, huggingface_hub=None)
import numpy as np
from structrack.models.segmenter import Segmenter
crop = np.zeros((256, 256, 3), np.uint8)
crop[100:150, 80:140] = 255
segmenter = Segmenter()
segmenter.start(crop, (80, 100, 60, 50))
prediction = segmenter.predict(crop)
print(np.sum(prediction.crop_logits(prediction.best) > 0))
"""


def test_without_the_extra_or_a_cache_the_error_gives_the_command(python, tmp_path):
    run = python("-c", WITHOUT_PYTORCH, env={"STRUCTRACK_CACHE": str(tmp_path)})
    assert 'pip install ".[mask]"' in run.err
    assert f"into {tmp_path}" in run.err


def test_a_copied_export_tracks_without_pytorch(python, sam_export, tmp_path):
    shutil.copytree(
        sam_export, tmp_path / sam_export.name, ignore=shutil.ignore_patterns("*float32*")
    )
    run = python("-c", WITHOUT_PYTORCH, env={"STRUCTRACK_CACHE": str(tmp_path)})
    assert int(run.succeeded()) == pytest.approx(60 * 50, rel=0.1)


def test_a_cold_export_leaves_pytorch_and_standard_output_alone(python, sam_export, tmp_path):
    script = """
import sys
from structrack.models.segmenter import Segmenter
print(Segmenter(size=288).size, "torch" in sys.modules)
"""
    run = python("-c", script, env={"STRUCTRACK_CACHE": str(tmp_path)})
    assert run.succeeded() == "288 False\n"


def test_a_failed_export_is_reported_and_not_cached(sam_export, tmp_path, monkeypatch):
    monkeypatch.setenv("STRUCTRACK_CACHE", str(tmp_path))
    monkeypatch.setattr(Checkpoint, "download", lambda _, name, advice: tmp_path / name)
    with pytest.raises(RuntimeError, match="The export failed"):
        store.export_folder(256)
    assert not (tmp_path / sam_export.name).exists()


def test_an_incomplete_copy_is_named(tmp_path):
    with pytest.raises(RuntimeError, match=r"lacks image_encoder\.int8\.onnx"):
        Segmenter(export=tmp_path)
