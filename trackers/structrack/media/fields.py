"""A line of text as fields and numbers, whatever its separators and decimal marks."""

import csv
import re

NUMBER = re.compile(r"[-+]?(([0-9]+[.,]?[0-9]*|[.,][0-9]+)(e[-+]?[0-9]+)?|nan|inf)", re.IGNORECASE)
MAX_COORDINATE = 1e7


def split_fields(line: str) -> list[str]:
    """The row's fields. A comma left inside a field is a decimal comma."""
    line = line.strip().removeprefix("[").removesuffix("]").replace("\N{MINUS SIGN}", "-")
    if re.fullmatch(r'"[^"]*"', line):  # a spreadsheet kept the whole row in one cell
        line = line[1:-1]
    delimiter = next((mark for mark in ";\t" if mark in line), ",")
    if delimiter == "," and re.search(r"[^\s,]\s+[^\s,]", line) and not re.search(r',\s|"', line):
        fields = line.split()
        if all(NUMBER.fullmatch(field) for field in fields):
            if all("," in field for field in fields):
                raise ValueError(
                    "cannot tell decimal commas from x,y pairs; separate the numbers with ;"
                )
            return fields
        if "," not in line:
            return fields
    fields = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    if delimiter != ",":  # "1,\t2,\t3" has both marks between its fields
        fields = [field.strip().removesuffix(",") for field in fields]
    fields = [field.strip() for field in fields]
    while fields and not fields[-1]:
        fields.pop()
    return fields if delimiter != "\t" else [field for field in fields if field]


def parse_number(field: str) -> float:
    if not NUMBER.fullmatch(field):
        raise ValueError(f"{field[:40]!r} is not a number" if field else "a number is missing")
    value = float(field.replace(",", "."))
    if abs(value) > MAX_COORDINATE:
        raise ValueError(f"{field[:40]} is not a pixel coordinate")
    return value


def refuse_thousands(fields: list[str]) -> None:
    with_comma = [field for field in fields if "," in field]
    if with_comma and all(re.fullmatch(r"-?[1-9],[0-9]{3}", field) for field in with_comma):
        raise ValueError(
            f"the comma in {with_comma[0]} may mark decimals or thousands; "
            "write a decimal point and no thousands separator"
        )
