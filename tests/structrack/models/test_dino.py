import shutil

import cv2
import numpy as np
import pytest
from skimage import data

from structrack.models.cache import cache_folder
from structrack.models.dino import BLOCKS, CHECKPOINT, Describer
from structrack.models.runtime import normalise

FACE = cv2.resize(
    data.astronaut()[20:230, 120:330, ::-1], Describer.size, None, 0, 0, cv2.INTER_AREA
)
CREATE = "import structrack; structrack.create('fusion-mask')"


@pytest.mark.parametrize(("precision", "least_cosine"), [("float32", 0.9999), ("int8", 0.95)])
def test_it_describes_as_pytorch_does(precision, least_cosine):
    torch, transformers = map(pytest.importorskip, ("torch", "transformers"))
    CHECKPOINT.download("config.json", "")
    weights = CHECKPOINT.download("model.safetensors", "").parent
    dino = transformers.Dinov2Model.from_pretrained(weights).eval().requires_grad_(False)
    del dino.encoder.layer[BLOCKS:]
    expected = dino(torch.from_numpy(normalise(FACE[None]))).last_hidden_state[0, 1:]

    tokens = Describer("cpu", 1, precision).describe(FACE)
    assert tokens.shape == (7, 7, 384)
    cosines = torch.cosine_similarity(torch.from_numpy(tokens).flatten(0, 1), expected)
    assert cosines.mean() > least_cosine


def test_threads_do_not_change_a_description():
    one, two = (Describer("cpu", threads, None).describe(FACE) for threads in (1, 2))
    np.testing.assert_array_equal(one, two)


def test_offline_a_tracker_names_the_missing_file_and_then_takes_a_copy(
    python, sam_export, tmp_path
):
    Describer("cpu", 1, None)
    name = "dinov2-small-v1.int8.onnx"
    (tmp_path / sam_export.name).symlink_to(sam_export)
    env = {"STRUCTRACK_CACHE": str(tmp_path), "HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    assert f"copy {name} into {tmp_path}" in python("-c", CREATE, env=env).err
    shutil.copy(cache_folder() / name, tmp_path)
    python("-c", CREATE, env=env).succeeded()
