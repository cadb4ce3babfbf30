"""Applies repairs one at a time, and finishes those that a dead run left."""

from collections.abc import Callable
from typing import Any, NamedTuple

from auditor.resources.gaps import Unread
from auditor.sources.api import Api
from auditor.sources.api_errors import ApiError
from provision import steps
from provision.applying import dns
from provision.applying.cloud import ADDRESS, Cloud
from provision.applying.job import Failed, Job
from provision.plan import Refused, Repair, RepairKind
from provision.state.journal import Act, Entry, Journal, Result


class Applied(NamedTuple):
    """How one repair went."""

    repair: Repair
    result: Result
    message: str = ""
    remedy: str = ""
    wrote: bool = False
    is_blind: bool = False


class Applier:
    def __init__(self, api: Api, journal: Journal) -> None:
        self._cloud, self._journal = Cloud(api), journal

    def apply(self, repair: Repair, plan_checksum: str = "") -> Applied:
        return self._run(self._journal.begin(repair, plan_checksum))

    def resume(self, entry: Entry) -> Applied | None:
        """Finish a rule that may be missing. Anything else is harmless half-done, and is planned afresh."""
        if entry.repair.need.kind is RepairKind.CLOSED_PSC:
            return self._run(entry)
        self._journal.finish(entry, Result.INTERRUPTED)
        return None

    def _run(self, entry: Entry) -> Applied:
        self._cloud.start_clock()
        job = Job(self._cloud, self._journal, entry)
        result, message, remedy, is_blind = Result.APPLIED, "", "", False
        try:
            for job.step, step in enumerate(entry.repair.steps):
                _perform(job, step)
        except Refused as refused:
            result, message, remedy = Result.REFUSED, refused.reason, refused.remedy
        except Unread as unread:
            result, message, remedy, is_blind = Result.REFUSED, unread.gap.message, unread.gap.remedy, True
        except (Failed, ApiError) as failure:
            result, message = Result.FAILED, str(failure)
        wrote = bool(entry.written())
        if result is not Result.APPLIED and job.owes_rule and job.latest(Act.DELETE):
            entry.message = message
            self._journal.save(entry)
            saved = self._journal.pending_location(entry)
            kept = f"The rule is saved, and the next run goes on. To abandon it, remove {saved}"
            return Applied(entry.repair, Result.FAILED, message, f"{remedy} {kept}".strip(), wrote)
        result = Result.FAILED if wrote and result is Result.REFUSED else result
        self._journal.finish(entry, result, message)
        return Applied(entry.repair, result, message, remedy, wrote, is_blind and not wrote)


def _perform(job: Job, step: steps.Step) -> None:
    for name in steps.awaited_addresses(step) - job.reserved.keys():
        job.reserved[name] = job.cloud.get(ADDRESS, name).address
    step = steps.with_addresses(step, job.reserved)
    job.revise(step)
    performer: Callable[[Job, Any], None]
    if isinstance(step, steps.RecreateRule | steps.ReserveAddress | steps.CreateRule):
        from provision.applying import rules  # loads Google's Compute client, which is slow

        performer = rules.PERFORMERS[type(step)]
    else:
        performer = dns.PERFORMERS[type(step)]
    performer(job, step)
