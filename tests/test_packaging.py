import configparser
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_setup_cfg_lists_every_package():
    """An editable install finds an unlisted package, but the wheel would lack it."""
    setup = configparser.ConfigParser()
    setup.read(ROOT / "setup.cfg")
    present = {
        ".".join(file.parent.relative_to(ROOT / source).parts)
        for source in ("core", "trackers")
        for file in (ROOT / source).rglob("__init__.py")
    }
    assert set(setup["options"]["packages"].split()) == present
