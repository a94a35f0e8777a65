import subprocess
import sys

import pytest

from structrack.models.cache import cache_folder, cached


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("STRUCTRACK_CACHE", str(tmp_path / "cache"))


def test_the_variable_overrides_the_platform_folder(tmp_path, monkeypatch):
    assert cache_folder() == tmp_path / "cache"
    monkeypatch.delenv("STRUCTRACK_CACHE")
    assert "structrack" in cache_folder().parts
    assert tmp_path not in cache_folder().parents


def test_a_failed_build_leaves_nothing_and_is_tried_again():
    def interrupted(path):
        path.write_text("half")
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cached("entry", interrupted)
    assert not list(cache_folder().rglob("entry"))
    assert cached("entry", lambda path: path.write_text("whole")).read_text() == "whole"
    assert cached("entry", interrupted).read_text() == "whole"


def test_racing_processes_build_once():
    script = """
import time
from structrack.models.cache import cached

def build(path):
    print("built")
    path.mkdir()
    time.sleep(1)
    (path / "file").write_text("whole")

print((cached("entry", build) / "file").read_text())
"""
    command = [sys.executable, "-c", script]
    racers = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(3)]
    words = [word for racer in racers for word in racer.communicate()[0].split()]
    assert sorted(words) == ["built", "whole", "whole", "whole"]


def test_a_copied_entry_is_used_without_writing_to_the_cache():
    cache_folder().mkdir()
    (cache_folder() / "entry").write_text("copied")
    assert cached("entry", pytest.fail).read_text() == "copied"
    assert list(cache_folder().iterdir()) == [cache_folder() / "entry"]
