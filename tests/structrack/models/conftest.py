import pytest

from structrack.models.sam.store import export_folder


@pytest.fixture(scope="session")
def sam_export():
    """The cached export, made first if need be."""
    return export_folder()
