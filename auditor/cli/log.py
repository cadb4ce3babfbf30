"""Messages on stderr: sentences for people, or one JSON object a line for Cloud Logging."""

import json
import os
import sys
from enum import StrEnum
from typing import TextIO

from auditor.clock import timestamp
from auditor.wording import printable


class LogFormat(StrEnum):
    TEXT = "text"
    JSON = "json"


_format = LogFormat.TEXT


def configure(format: LogFormat) -> None:
    global _format
    _format = format


def is_for_people() -> bool:
    return _format is LogFormat.TEXT


def event(name: str, message: str, *, severity: str = "INFO", quiet: bool = False, **fields: object) -> None:
    """Log an event. A quiet one repeats what the results already tell a person, so only the JSON log has it."""
    if _format is LogFormat.JSON:
        entry = {"time": timestamp(), "severity": severity, "event": name, "message": message, **fields}
        _print(json.dumps(entry))
    elif not quiet:
        _print(("" if severity == "INFO" else f"{severity.capitalize()}: ") + printable(message))


def abandon(stream: TextIO) -> None:
    """Send the rest of a broken stream nowhere, or Python's last flush would change the exit code."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _print(line: str) -> None:
    try:
        print(line, file=sys.stderr, flush=True)
    except OSError:
        abandon(sys.stderr)
