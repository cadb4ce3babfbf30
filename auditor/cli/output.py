"""Results on stdout."""

import os
import shutil
import sys

from auditor.errors import UsageError
from auditor.reports.screen import Screen


def new_screen() -> Screen:
    return Screen(shutil.get_terminal_size().columns)


def show(screen: Screen) -> None:
    if not (sys.stdout.isatty() or os.environ.get("FORCE_COLOR")):
        return emit(screen.plain())
    from rich.console import Console
    from rich.text import Text

    return Console().print(Text("\n").join(Text.assemble(*line) for line in screen.lines), soft_wrap=True)


def emit(text: str) -> None:
    """A reader that stops early, as `head` does, changes neither the verdict nor a repair in hand."""
    try:
        sys.stdout.buffer.write(text.encode(errors="backslashreplace"))
        sys.stdout.buffer.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise UsageError(f"Cannot write to stdout: {error.strerror}") from None
