"""The committed workspace is in step with the presets; `make workspace` writes it again."""

import configparser
from pathlib import Path

import structrack
from structrack.vot.workspace.entries import Entry
from structrack.vot.workspace.stacks import LOCAL_STACKS

WORKSPACE = Path(__file__).parents[1] / "vot_workspace"


def test_every_preset_has_a_portable_entry():
    registry = configparser.ConfigParser()
    registry.read(WORKSPACE / "trackers.ini")
    entries = {name: dict(registry[name]) for name in registry.sections()}
    assert entries == {
        name: {"protocol": "traxpython", "command": Entry(name).command, "tags": "structrack"}
        for name in structrack.names()
    }


def test_the_stacks_are_the_packaged_ones():
    committed = {path.stem: path.read_text() for path in (WORKSPACE / "stacks").iterdir()}
    assert committed == {name: path.read_text() for name, path in LOCAL_STACKS.items()}


def test_the_config_holds_only_relative_paths():
    config = (WORKSPACE / "config.yaml").read_text()
    assert config == "registry:\n- ./trackers.ini\nstack: stacks/supervised.yaml\n"
