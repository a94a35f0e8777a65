from pathlib import Path

import pytest
from vot.tracker import Registry

from structrack.vot.evaluation.tracker_code import tracker_code

FILES = {
    "w/mine.py": "import os, numpy, structrack\ndef f():\n    from pack.deep import part",
    "w/pack/__init__.py": "",
    "w/pack/__main__.py": "import mine",
    "w/pack/deep/part.py": "from ..common import NAME\nfrom . import sibling",
    "w/pack/deep/sibling.py": "import mine",
    "w/pack/common.py": "this is no Python",
    "w/pack/unused.py": "",
    "far/other.py": "import beside",
    "far/beside.py": "",
    "far/run.m": "",
    "far/compiled": "\x7fELF\0",
    "far/launcher": "#!/usr/bin/python\nfrom linked import main",
    "far/output.log": "",
    "site-packages/theirs/__init__.py": "",
    "site-packages/theirs/loaded_by_name.py": "",
    "editable/linked/__init__.py": "from . import core",
    "editable/linked/core.py": "",
}
MINE = "mine.py __init__.py part.py sibling.py common.py"


@pytest.mark.parametrize(
    ("protocol", "command", "expected"),
    [
        ("traxpython", "mine", MINE),
        ("traxpython", "pack", f"__main__.py {MINE}"),
        ("traxpython", "import structrack, mine; structrack.serve(mine.Mine)", MINE),
        ("traxpython", "other\npaths = ../far", "other.py beside.py"),
        ("traxpython", "from theirs import main; main()", "__init__.py loaded_by_name.py"),
        ("traxpython", "import linked; linked.main()", "__init__.py core.py"),
        ("traxpython", "import sys; sys.path.append('{}/far'); import beside", "beside.py"),
        ("traxpython", "import runpy; runpy.run_path('{}/far/other.py')", "other.py beside.py"),
        ("traxpython", "missing", ""),
        ("trax", "sh -c \"cd '{}/far'; python other.py\"", "other.py beside.py"),
        ("trax", "'{}/far/launcher'", "launcher __init__.py core.py"),
        ("trax", "python3 -u '{}/far/other.py' --log '{}/far/output.log'", "other.py beside.py"),
        ("trax", "python -m other\nenv_PYTHONPATH = {}/far", "other.py beside.py"),
        ("trax", "'{}/far/compiled' --fast", "compiled"),
        ("traxmatlab", "run(1)\npaths = {}/far", "run.m"),
    ],
)
def test_an_entry_leads_to_its_code(tmp_path, monkeypatch, protocol, command, expected):
    base = tmp_path / "two words"
    for name, text in FILES.items():
        (base / name).parent.mkdir(parents=True, exist_ok=True)
        (base / name).write_text(text)
        (base / name).chmod(0o755)
    for folder in ("site-packages", "editable"):
        monkeypatch.syspath_prepend(base / folder)
    entry = f"[t]\nprotocol = {protocol}\ncommand = {command.replace('{}', str(base))}\n"
    Path(base, "w/trackers.ini").write_text(entry)
    code = tracker_code(Registry([str(base / "w")])["t"])
    assert sorted(path.name for paths in code.values() for path in paths) == sorted(
        expected.split()
    )
