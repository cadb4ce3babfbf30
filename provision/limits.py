"""What keeps an unattended run from doing too much."""

import signal
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from threading import Event

from msgspec import structs

from auditor.cli import log
from auditor.clock import now
from provision.plan import Plan, Refusal, RepairKind
from provision.state.journal import Journal, Result

UNATTENDED_MAX_CHANGES = 15
RECREATIONS_PER_COOL_DOWN = 3
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def cooled_down(plan: Plan, journal: Journal, window: timedelta) -> Plan:
    """The plan without the rules that keep closing: recreating those only hides the cause."""
    if not window or not any(repair.need.kind is RepairKind.CLOSED_PSC for repair in plan.repairs):
        return plan
    recent = journal.since(now() - window, RepairKind.CLOSED_PSC)
    recreations = Counter(
        entry.repair.need.key for entry in recent if entry.result is not Result.REFUSED and entry.written()
    )
    repairs, refusals = [], list(plan.refusals)
    for repair in plan.repairs:
        if (times := recreations[repair.need.key]) < RECREATIONS_PER_COOL_DOWN:
            repairs.append(repair)
            continue
        hours = window / timedelta(hours=1)
        reason = f"The rule keeps closing, and is in cool-down: it was recreated {times} times in {hours:g} h."
        remedy = "Find what keeps undeploying the endpoint's last model. --cool-down 0 overrides this."
        refusals.append(Refusal(repair.need, reason, remedy))
    return structs.replace(plan, repairs=tuple(repairs), refusals=tuple(refusals))


@contextmanager
def stopping_gently() -> Iterator[Event]:
    """The first Ctrl-C or SIGTERM only sets the event. A second ends the process; the journal keeps its place."""
    stop = Event()

    def note(*_: object) -> None:
        stop.set()
        for each in STOP_SIGNALS:
            signal.signal(each, signal.SIG_DFL)
        with suppress(RuntimeError):  # the signal came in the middle of another message
            log.event("provision.stopping", "Finishing the repair in hand. A second signal leaves it to the next run.")

    previous = {each: signal.signal(each, note) for each in STOP_SIGNALS}
    try:
        yield stop
    finally:
        for each, handler in previous.items():
            signal.signal(each, handler)
