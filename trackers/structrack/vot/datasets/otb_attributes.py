"""OTB's attributes of each sequence, which the downloads lack and the toolkit lists."""

import ast
from functools import cache
from pathlib import Path
from typing import Any

import vot.dataset


@cache
def _table() -> dict[str, Any]:
    """Read, not imported: importing vot.dataset.otb breaks the toolkit's loading of sequences."""
    source = Path(vot.dataset.__file__).with_name("otb.py").read_bytes()
    for statement in ast.parse(source).body:
        match statement:
            case ast.Assign(targets=[ast.Name("_SEQUENCES")], value=table):
                return {name.replace("_", ""): row for name, row in ast.literal_eval(table).items()}
    return {}


def otb_attributes(sequence: str) -> list[str]:
    """Empty for a sequence that is not OTB's. Two-target sequences are named like Jogging-1."""
    return list(_table().get(sequence.replace("-", ""), {}).get("attributes", ()))
