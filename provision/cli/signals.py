"""Ctrl-C and SIGTERM, while repairs are being made."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from auditor.cli import log

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


@contextmanager
def stopping_gently(stop: Callable[[], None]) -> Iterator[None]:
    """The first signal only calls `stop`. A second ends the process; the journal keeps its place."""

    def note(*_: object) -> None:
        stop()
        for each in STOP_SIGNALS:
            signal.signal(each, signal.SIG_DFL)
        with suppress(RuntimeError):  # the signal came in the middle of another message
            advice = "A second signal may leave a rule deleted until you run again with the same --state."
            log.event("provision.stopping", f"Finishing the repair in hand. {advice}")

    previous = {each: signal.signal(each, note) for each in STOP_SIGNALS}
    try:
        yield
    finally:
        for each, handler in previous.items():
            signal.signal(each, handler)
