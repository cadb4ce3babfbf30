"""Applies repairs one at a time, and finishes those that a dead run left."""

from collections.abc import Callable
from typing import Any, NamedTuple

from auditor.errors import UsageError
from auditor.resources.gaps import Unread
from auditor.sources.api import Api
from auditor.sources.api_errors import ApiError
from provision import steps
from provision.applying import dns
from provision.applying.cloud import ADDRESS, Cloud
from provision.applying.job import Failed, Job
from provision.plan import Refused, Repair
from provision.state.journal import Act, Entry, Journal, Result


class Applied(NamedTuple):
    """How one repair went."""

    repair: Repair
    result: Result
    message: str = ""
    remedy: str = ""
    wrote: bool = False
    is_blind: bool = False
    ends_run: bool = False


class Applier:
    def __init__(self, api: Api, journal: Journal) -> None:
        self.cloud, self._journal = Cloud(api), journal

    def apply(self, repair: Repair, plan_checksum: str = "") -> Applied:
        return self.resume(self._journal.begin(repair, plan_checksum))

    def resume(self, entry: Entry) -> Applied:
        try:
            return self._attempt(entry)
        except UsageError as error:  # nothing more may be sent, since it could not be journalled
            remedy = "Run it again once the state can be written. That finishes what this run began."
            return Applied(entry.repair, Result.FAILED, f"{error}.", remedy, ends_run=True)

    def _attempt(self, entry: Entry) -> Applied:
        self.cloud.start_clock()
        job = Job(self.cloud, self._journal, entry)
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
            state = "may be missing now" if job.latest(Act.CREATE) is None else "is not whole yet"
            message = f"{message.removesuffix('.')}. The rule {state}; its IP and settings are kept."
            remedy = f"{remedy} Run it again to finish. To give the rule up instead, remove {saved}"
            return Applied(entry.repair, Result.FAILED, message, remedy.strip(), wrote)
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
