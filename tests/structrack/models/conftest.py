from importlib.util import find_spec

import pytest

from structrack.models.sam.store import export_folder


@pytest.fixture(scope="session")
def sam_export():
    """The cached export, made first if need be."""
    if not (find_spec("torch") and find_spec("transformers")):
        pytest.skip("needs the extra `mask`")
    return export_folder(256)
