"""Text as rows, fields and numbers, whatever its separators and decimal marks."""

import csv
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self, TypeVar

from pydantic import BaseModel, ValidationError

NUMBER = re.compile(r"[-+]?((\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|nan|inf)", re.IGNORECASE)
PLAIN_ROW = re.compile(r"[-0-9.,]*[0-9]")
COMMENT = re.compile(r"\s*#(?!N/A|[A-Z/0]+[!?])\s*")  # but not a spreadsheet's #REF!
THOUSANDS = re.compile(r"-?[0-9]{1,3}([,.'\s][0-9]{3})+([.,][0-9]+)?")
MISSING = {"", "na", "n/a", "#n/a", "null", "none", "-"}
MAX_COORDINATE = 1e7

Model = TypeVar("Model", bound=BaseModel)


def read_text(path: Path) -> str:
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if text.startswith("PK\x03\x04"):
        raise ValueError("this is a ZIP archive or a workbook; unpack it, or save it as CSV")
    if "\0" in text:
        raise ValueError("this is not UTF-8 text; save it as UTF-8")
    return text


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """An error gains the name of the file that is being read."""
    try:
        yield
    except ValueError as error:
        mark = "," if str(error).startswith("line ") else ":"
        raise ValueError(f"{path}{mark} {error}") from None


class Lines:
    """A text's lines. Inside `with`, an error gains the number of the line last taken."""

    def __init__(self, text: str) -> None:
        self._lines = re.sub(r"\N{MINUS SIGN}(?=[.,]?\d)", "-", text).split("\n")
        self.number = 0

    def __iter__(self) -> Iterator[str]:
        """From the line after the last one taken."""
        while self.number < len(self._lines):
            self.number += 1
            yield self._lines[self.number - 1]

    def rows(self) -> Iterator[list[str]]:
        """The fields of each line that is neither blank nor a comment."""
        return (split_fields(line) for line in self if holds_row(line))

    def peek(self, count: int) -> list[list[str]]:
        """The next rows that hold anything, without taking them."""
        number, filled = self.number, filter(None, self.rows())
        rows = [row for _, row in zip(range(count), filled, strict=False)]
        self.number = number
        return rows

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if isinstance(error, ValueError | csv.Error):
            raise ValueError(f"line {self.number}: {error}") from None


def holds_row(line: str) -> bool:
    """Not if it is blank or a comment. Three tabs are a box's empty cells."""
    return bool(line.strip() and not COMMENT.match(line)) or line.startswith("\t\t\t")


def delimiter_of(line: str) -> str:
    return next((mark for mark in ";\t|" if mark in line), ",")


def split_fields(line: str) -> list[str]:
    """The row's fields, without empty ones at the end. A comma inside one is a decimal comma."""
    if PLAIN_ROW.fullmatch(line):
        return line.split(",")
    line = line.strip().removeprefix("[").removesuffix("]")
    if re.fullmatch(r'"[^"]*"|\([^()]*\)', line):  # the whole row in one cell, or as a tuple
        line = line[1:-1]
    delimiter = delimiter_of(line)
    if delimiter == "," and "," not in line:
        return next(csv.reader([" ".join(line.split())], delimiter=" "), [])
    if delimiter == "," and re.search(r"[^\s,]\s+[^\s,]", line) and not re.search(r',\s|"', line):
        fields = line.split()
        if all(NUMBER.fullmatch(field) for field in fields):
            if all("," in field for field in fields):
                raise ValueError(
                    "cannot tell decimal commas from x,y pairs; separate the numbers with ;"
                )
            return fields
    fields = tidy(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []))
    return fields if delimiter != "\t" else [field for field in fields if field]


def tidy(cells: list[str]) -> list[str]:
    """Without padding, the commas of "1,\t2,\t3", and empty cells at the end."""
    fields = [cell.strip().removesuffix(",").strip() for cell in cells]
    while fields and not fields[-1]:
        fields.pop()
    return fields


def parse_number(field: str) -> float:
    try:
        value = float(field.replace(",", "."))
    except ValueError:
        cause = f"{field[:40]!r} is not a number" if field else "a number is missing"
        advice = "; write no thousands separator" if THOUSANDS.fullmatch(field) else ""
        raise ValueError(cause + advice) from None
    if abs(value) > MAX_COORDINATE:
        raise ValueError(f"{field[:40]} is not a pixel coordinate")
    return value


def parse_coordinates(fields: list[str]) -> list[float] | None:
    """None if all are missing, which marks an absent target."""
    with_comma = [field for field in fields if "," in field]
    if with_comma and all(re.fullmatch(r"-?[1-9],[0-9]{3}", field) for field in with_comma):
        raise ValueError(
            f"the comma in {with_comma[0]} may mark decimals or thousands; "
            "write a decimal point and no thousands separator"
        )
    if with_comma and (pointed := [f for f in fields if re.fullmatch(r"-?[1-9]\.[0-9]{3}", f)]):
        raise ValueError(f"{pointed[0]} is among decimal commas; write no thousands separator")
    if all(field.lower() in MISSING for field in fields):
        return None
    values = [*map(parse_number, fields)]
    if not math.isnan(sum(values)):
        return values
    if all(map(math.isnan, values)):
        return None
    raise ValueError("only some numbers are NaN; an absent target has NaN in every column")


def as_numbers(rows: list[list[str]]) -> list[list[float]]:
    """For recognising a format: the rows as numbers, or none if anything else is among them."""
    if not all(NUMBER.fullmatch(field) for row in rows for field in row):
        return []
    return [[float(field.replace(",", ".")) for field in row] for row in rows]


def is_normalised(values: list[float]) -> bool:
    """Fractions of the frame; as pixels they would all lie in its first one."""
    return all(-0.1 <= value <= 1.1 for value in values) and any(value % 1 for value in values)


def validated(model: type[Model], text: str) -> Model:
    """JSON text as this model, or an error that names the first fault."""
    try:
        return model.model_validate_json(text)
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"]))
        raise ValueError(f"{place}: {fault['msg']}" if place else fault["msg"]) from None
