"""The whole report as one JSON object."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

import msgspec
from msgspec import structs

from auditor.judging.report import Report

FINDINGS = '\n  "findings": '
BATCH = 1000
# JSON allows these unescaped, yet a terminal obeys them: the C1 controls, and those that reverse the text.
UNRULY = re.compile(r"[\x80-\x9f\u202a-\u202e\u2066-\u2069]")


def render(report: Report) -> Iterator[str]:
    head, _, tail = pretty(structs.replace(report, findings=[])).partition(f"{FINDINGS}[]")
    yield head + FINDINGS
    yield from array(report.findings, indent="  ")
    yield tail


def array(values: Iterable[object], indent: str = "") -> Iterator[str]:
    """One value a line, and in pieces, so that a large report is never in memory whole."""
    lines, separator = (f"\n{indent}  {compact(value)}" for value in values), ""
    yield "["
    while batch := ",".join(islice(lines, BATCH)):
        yield separator + batch
        separator = ","
    yield f"\n{indent}]"


def pretty(value: object) -> str:
    return _tamed(msgspec.json.format(msgspec.json.encode(value), indent=2)) + "\n"


def compact(value: object) -> str:
    return _tamed(msgspec.json.encode(value))


def _tamed(data: bytes) -> str:
    text = data.decode()
    return text if text.isascii() else UNRULY.sub(lambda match: f"\\u{ord(match[0]):04x}", text)
