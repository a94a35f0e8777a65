"""The files that make up a user's own tracker, found from its entry without running any of them."""

import ast
import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
from typing import Any

# Other files on a command line may be the tracker's output, which differs after every run.
SCRIPT_SUFFIXES = {".py", ".sh", ".m", ".jl", ".r", ".lua", ".js", ".jar", ".bat", ".ps1"}
INTERPRETER = re.compile(r"(python|pypy)[\d.]*|(ba|z|da)?sh|env|conda|uv|java|node|structrack")
NOT_THE_TRACKER = sys.stdlib_module_names | {"structrack", "structrack_core"}
Code = dict[str, list[Path]]  # by a name that stays the same when the workspace moves


def tracker_code(tracker: Any) -> Code:
    """What the entry's command names, and what that imports from the tracker's own folders."""
    described = tracker.describe()
    command, paths = described["command"], described.get("paths", "")
    paths = paths.split(os.pathsep) if isinstance(paths, str) else paths
    folders = [Path(tracker.source).parent / path for path in paths]
    if tracker.protocol in ("traxpython", "folderpython"):
        words = ["-m" if re.fullmatch(r"[\w.]+", command) else "-c", command]
        return _CodeFinder(folders).of_command(["python", *words])
    if tracker.protocol in ("traxmatlab", "traxoctave"):
        files = (folder / f"{word}.m" for word in re.findall(r"\w+", command) for folder in folders)
        return {file.name: [file] for file in files if file.is_file()}
    search = described["env"].get("PYTHONPATH", "").split(os.pathsep)
    words = [word.strip('"') for word in shlex.split(command, posix=os.name != "nt")]
    return _CodeFinder([Path(path) for path in search if path]).of_command(words)


class _CodeFinder:
    def __init__(self, folders: list[Path]) -> None:
        self._folders = folders  # the tracker's own, as opposed to those of installed libraries
        self._code: Code = {}

    def of_command(self, words: list[str]) -> Code:
        program = shutil.which(words[0]) if words else None
        if program and not INTERPRETER.fullmatch(Path(program).stem.lower()):
            self._code[Path(program).name] = [Path(program)]
            self._add_inline(Path(program).read_text("latin-1"))  # pip's launchers are Python
        for before, word in zip(["", *words], words, strict=False):
            if before == "-m":
                self._add_named(f"{word}.__main__")
            elif before == "-c" and words[0].endswith("sh"):
                self.of_command(shlex.split(word.replace(";", " ")))
            elif before == "-c":
                self._add_inline(word)
            elif before == "cd":
                self._folders.append(Path(word))
            else:
                self._add_script(word)
        return self._code

    def _add_script(self, word: str) -> None:
        if Path(word).suffix.lower() in SCRIPT_SUFFIXES:
            places = [Path(word), *(folder / word for folder in self._folders)]
            if script := next((p for p in places if p.is_absolute() and p.is_file()), None):
                self._folders.append(script.resolve().parent)
                self._add_file(script.name, script, "")

    def _add_inline(self, source: str) -> None:
        """Python code that starts the tracker. It may extend `sys.path`, or run a file."""
        for node in _nodes(source):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                self._add_script(node.value)
                if Path(node.value).is_absolute():
                    self._folders.append(Path(node.value))
        for module in _imports(source, ""):
            self._add_named(module)

    def _add_named(self, module: str) -> None:
        """A module that the entry itself names counts wherever it is installed."""
        top = module.partition(".")[0]
        if not top.isidentifier() or top in NOT_THE_TRACKER:
            return
        spec = PathFinder.find_spec(top, list(map(str, self._folders))) or find_spec(top)
        if spec is None:
            return
        place = Path(next(iter(spec.submodule_search_locations or [spec.origin or ""])))
        if place.parent.name in ("site-packages", "dist-packages"):
            self._code[f"the installed {top}"] = (
                sorted(place.rglob("*.py")) if place.is_dir() else [place]
            )
        else:
            self._folders.append(place.parent)
            self._add_module(module)

    def _add_module(self, module: str) -> None:
        """With the packages that hold it, since importing it runs them."""
        parts, search = module.split("."), list(map(str, self._folders))
        if parts[0] in NOT_THE_TRACKER:
            return
        for depth, part in enumerate(parts):
            spec = PathFinder.find_spec(part, search)
            if spec is None:
                return
            search = list(spec.submodule_search_locations or ())
            if spec.origin:
                package = parts[: depth + bool(search)]
                path = Path(spec.origin)
                self._add_file("/".join([*package, path.name]), path, ".".join(package))

    def _add_file(self, name: str, path: Path, package: str) -> None:
        if path not in self._code.setdefault(name, []):
            self._code[name].append(path)
            for module in _imports(path.read_bytes(), package) if path.suffix == ".py" else ():
                self._add_module(module)


def _nodes(source: str | bytes) -> Iterator[ast.AST]:
    with suppress(SyntaxError, ValueError):  # no Python; or the tracker will say so itself
        yield from ast.walk(ast.parse(source))


def _imports(source: str | bytes, package: str) -> Iterator[str]:
    """Absolute names of all that the source imports. The last part of one may be no module."""
    for node in _nodes(source):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package.rsplit(".", node.level - 1)[0] if node.level else ""
            for alias in node.names:
                yield ".".join(filter(None, (base, node.module, alias.name)))
