"""The two toolkits, which cannot share an environment. Each runs what the other cannot."""

import vot

TOOLKITS = {"vot": "0.7.4", "vots": "0.9.0"}  # by the extra that installs it
EXTRA = "vot" if vot.__version__.startswith("0.7.") else "vots"  # the installed one


def needs(extra: str) -> str:
    return f'needs toolkit {TOOLKITS[extra]}: pip install ".[{extra}]" in the source folder'
