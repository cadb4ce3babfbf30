"""Results on stdout."""

import os
import shutil
import sys

from auditor.cli import log
from auditor.errors import UsageError
from auditor.reports.screen import Screen

IN_ASCII = str.maketrans({"✓": "+", "✗": "x", "→": ">"})


def new_screen() -> Screen:
    return Screen(shutil.get_terminal_size().columns)


def show(screen: Screen) -> None:
    text = _in_colour(screen) if sys.stdout.isatty() or os.environ.get("FORCE_COLOR") else screen.plain()
    encoding = sys.stdout.encoding
    emit(text if encoding.lower().startswith("utf") else text.translate(IN_ASCII), encoding)


def _in_colour(screen: Screen) -> str:
    from rich.console import Console
    from rich.text import Text

    console = Console()
    with console.capture() as capture:
        console.print(Text("\n").join(Text.assemble(*line) for line in screen.lines), soft_wrap=True)
    return capture.get()


def emit(text: str, encoding: str = "utf-8") -> None:
    """A reader that stops early, as `head` does, changes neither the verdict nor a repair in hand."""
    try:
        sys.stdout.buffer.write(text.encode(encoding, errors="backslashreplace"))
        sys.stdout.buffer.flush()
    except OSError as error:
        log.abandon(sys.stdout)
        if not isinstance(error, BrokenPipeError):
            raise UsageError(f"Cannot write to stdout: {error.strerror}") from None
