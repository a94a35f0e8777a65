import re
import shlex
import sys

import pytest
from vot.tracker import Registry

from structrack.vot.workspace.config import Config
from structrack.vot.workspace.entries import Entry, sweep
from structrack.vot.workspace.registry import register, registered


def started_with(root, identifier):
    """The arguments with which the toolkit would start this tracker."""
    return shlex.split(Registry([str(root)])[identifier].runtime()._command)


@pytest.mark.parametrize("text", ["a b", "5% $HOME", 'it\'s "x"\\', "é\n[evil]\ncommand=x", "; #"])
def test_text_stays_text_through_the_ini_file_and_the_toolkits_quoting(tmp_path, text):
    config, entry = Config(tmp_path, {}), Entry("fct", {"model": text, "n": 1.5}, long_term=True)
    register(config, {"mine": entry})
    assert registered(config) == {"mine": entry}
    _, _, code = started_with(tmp_path, "mine")
    assert Entry.parse(code[code.index("import structrack") :]) == entry


def test_an_interpreter_in_a_folder_with_spaces_is_quoted(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "executable", "/my 5% projects/bin/python")
    register(Config(tmp_path, {}), {"fct": Entry("fct")})
    assert started_with(tmp_path, "fct")[0] == sys.executable


def test_a_sweep_names_every_combination_after_its_checked_values():
    entries = sweep("fct", Entry("fct", {"n2": 5}), {"seed": ["0", "01"], "memory": [".5"]})
    assert entries == {
        "fct-seed_0-memory_0p5": Entry("fct", {"n2": 5, "seed": 0, "memory": 0.5}),
        "fct-seed_1-memory_0p5": Entry("fct", {"n2": 5, "seed": 1, "memory": 0.5}),
    }
    long_names = sweep("f" * 90, Entry("fct"), {"seed": ["0", "1"]})
    assert [bool(re.fullmatch(r"[\w-]{80}", name)) for name in long_names] == [True, True]
    with pytest.raises(ValueError, match="seed='x'"):
        sweep("fct", Entry("fct"), {"seed": ["0", "x"]})
