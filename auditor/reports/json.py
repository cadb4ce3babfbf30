"""The whole report as one JSON object."""

import re

import msgspec

from auditor.judging.report import Report

# JSON allows these unescaped, yet a terminal obeys them: the C1 controls, and those that reverse the text.
UNRULY = re.compile(r"[\x80-\x9f\u202a-\u202e\u2066-\u2069]")


def render(report: Report) -> str:
    return pretty(report)


def pretty(value: object) -> str:
    return _tamed(msgspec.json.format(msgspec.json.encode(value), indent=2)) + "\n"


def compact(value: object) -> str:
    return _tamed(msgspec.json.encode(value))


def _tamed(data: bytes) -> str:
    text = data.decode()
    return text if text.isascii() else UNRULY.sub(lambda match: f"\\u{ord(match[0]):04x}", text)
