import pytest

import structrack
from structrack.cli import commands
from structrack.presets import PRESETS


@pytest.mark.parametrize("arguments", [[], ["track"]])
def test_help_loads_nothing_heavy(python, arguments):
    ended = python("-X", "importtime", "-m", "structrack", *arguments, "--help")
    assert "Usage: structrack" in ended.succeeded()
    loaded = {line.split("|")[-1].strip() for line in ended.err.splitlines()}
    assert "click" in loaded
    assert not loaded & {"numpy", "cv2", "numba", "pydantic", "vot", "tqdm"}


def test_list_shows_every_tracker_with_its_defaults(cli):
    paragraphs = cli("list").succeeded().split("\n\n")
    for name, text in zip(structrack.names(), paragraphs, strict=True):
        assert text.startswith(f"{name}: ")
        for key, value in PRESETS[name].options.model_dump(mode="json").items():
            assert f" {key}={value}" in text


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("serve sctt", "did you mean 'sct'"),
        ("serve fct --set seed=x", "seed='x'"),
        ("serve fct --set long_term=1", "no option 'long_term'"),
        ("list nothing", "unknown tracker"),
        ("evaluate fct", "is not a workspace"),
        ("trak", "No such command"),
    ],
)
def test_errors_are_one_line(cli, arguments, cause):
    assert cause in cli(*arguments.split()).failed()


def test_a_missing_toolkit_names_the_extra(command, tmp_path):
    (tmp_path / "vot.py").write_text("raise ModuleNotFoundError(name='vot')")
    assert '".[vot]"' in command("demo", cwd=tmp_path).failed()


def test_the_manual_names_every_option(request):
    manual = (request.config.rootpath / "docs" / "command-line.md").read_text()
    for name, command in commands.commands.items():
        section = manual.partition(f"\n## {name}\n")[2].partition("\n## ")[0]
        assert f"structrack {name}" in section
        for option in command.params:
            assert option.opts[0] in section or not option.opts[0].startswith("-"), option.opts
