"""Applies repairs one at a time, and finishes those that a dead run left."""

from typing import NamedTuple, Self

from auditor.errors import UsageError
from auditor.resources.gaps import Unread
from auditor.sources.api import Api
from auditor.sources.api_errors import ApiError
from provision import steps
from provision.applying import dns
from provision.applying.cloud import ADDRESS, Cloud
from provision.applying.job import Failed, Job
from provision.plan import Refusal, Refused, Repair
from provision.state.journal import Act, Entry, Journal, Result


class Outcome(NamedTuple):
    """How one repair went."""

    repair: Repair
    result: Result
    message: str = ""
    remedy: str = ""
    wrote: bool = False
    is_blind: bool = False
    ends_run: bool = False

    @classmethod
    def refused(cls, repair: Repair, refusal: Refusal) -> Self:
        return cls(repair, Result.REFUSED, refusal.reason, refusal.remedy, is_blind=refusal.is_blind)


class Applier:
    def __init__(self, api: Api, journal: Journal) -> None:
        self.cloud, self._journal = Cloud(api), journal

    def apply(self, repair: Repair, plan_checksum: str = "") -> Outcome:
        return self.resume(self._journal.begin(repair, plan_checksum))

    def resume(self, entry: Entry) -> Outcome:
        try:
            return self._attempt(entry)
        except UsageError as error:  # nothing more may be sent, since it could not be journalled
            remedy = "Run it again once the state can be written. That finishes what this run began."
            return Outcome(entry.repair, Result.FAILED, f"{error}.", remedy, ends_run=True)

    def _attempt(self, entry: Entry) -> Outcome:
        self.cloud.start_clock()
        job = Job(self.cloud, self._journal, entry)
        outcome = _carry_out(job)._replace(wrote=bool(entry.written()))
        if outcome.result is not Result.APPLIED and job.owes_rule and job.latest(Act.DELETE):
            return self._keep_pending(job, outcome)
        if outcome.result is Result.REFUSED and outcome.wrote:
            outcome = outcome._replace(result=Result.FAILED, is_blind=False)
        self._journal.finish(entry, outcome.result, outcome.message)
        return outcome

    def _keep_pending(self, job: Job, setback: Outcome) -> Outcome:
        """A rule that we may have deleted stays in the journal until a run makes it whole."""
        job.entry.message = setback.message
        self._journal.save(job.entry)
        saved = self._journal.pending_location(job.entry)
        state = "is not whole yet" if job.latest(Act.CREATE) else "may be missing now"
        message = f"{setback.message.removesuffix('.')}. The rule {state}; its IP and settings are kept."
        remedy = f"{setback.remedy} Run it again to finish. To give the rule up instead, remove {saved}"
        return Outcome(setback.repair, Result.FAILED, message, remedy.strip(), setback.wrote)


def _carry_out(job: Job) -> Outcome:
    repair = job.entry.repair
    try:
        for number, step in enumerate(repair.steps):
            job.step = number
            _perform(job, step)
    except Refused as refused:
        return Outcome(repair, Result.REFUSED, refused.reason, refused.remedy)
    except Unread as unread:
        return Outcome(repair, Result.REFUSED, unread.gap.message, unread.gap.remedy, is_blind=True)
    except (Failed, ApiError) as failure:
        return Outcome(repair, Result.FAILED, str(failure))
    return Outcome(repair, Result.APPLIED, " ".join(job.notes))


def _perform(job: Job, step: steps.Step) -> None:
    for name in steps.awaited_addresses(step) - job.reserved.keys():
        job.reserved[name] = job.cloud.get(ADDRESS, name).address
    step = steps.with_addresses(step, job.reserved)
    job.revise(step)
    match step:
        case steps.CreateZone():
            dns.create_zone(job, step)
        case steps.BindZone():
            dns.bind_zone(job, step)
        case steps.UnbindZone():
            dns.unbind_zone(job, step)
        case steps.ChangeRecords():
            dns.change_records(job, step)
        case steps.RemoveZone():
            dns.remove_zone(job, step)
        case _:
            _perform_in_compute(job, step)


def _perform_in_compute(job: Job, step: steps.RecreateRule | steps.ReserveAddress | steps.CreateRule) -> None:
    from provision.applying import rules  # loads Google's Compute client, which is slow

    match step:
        case steps.RecreateRule():
            rules.recreate_rule(job, step)
        case steps.ReserveAddress():
            rules.reserve_address(job, step)
        case steps.CreateRule():
            rules.create_rule(job, step)
