"""One run of `provision`: finish what was interrupted, plan, apply, and look again."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import Any, TypeVar

from msgspec import structs

from auditor.cli import log
from auditor.errors import UsageError
from auditor.judging.check import needs_of
from auditor.judging.runner import judge
from auditor.network.estate import Estate
from auditor.network.links import SeenLink
from auditor.resources.kind import Kind
from auditor.resources.names import relative, short
from auditor.resources.scope import Scope
from auditor.sources.api import Api
from auditor.sources.gather import gather
from auditor.sources.source import Source
from auditor.verdict import Status
from provision.applying.applier import Applied, Applier
from provision.applying.dns import is_left_to_undo
from provision.limits import cooled_down, stopping_gently
from provision.plan import Need, Plan, Refusal, Repair, RepairKind, Request, exit_code, refusing
from provision.plan_file import SavedPlan
from provision.planning.planner import Planned, make_plan, plan_needs, proof_checks
from provision.planning.saved import still_valid
from provision.proof.draft import with_rules_as_they_were
from provision.state.journal import Entry, Journal, Result
from provision.state.links import remember_links, remembered_links
from provision.state.store import Store
from provision.steps import RecreateRule, Step, resource_of

T = TypeVar("T")
CLOCK_SLACK = timedelta(days=1)
"""How much earlier than a plan a run that applied it may seem to have begun."""


@dataclass
class Tally:
    """What became of everything that needed repair."""

    applied: list[Repair] = field(default_factory=list)
    unapplied: list[Repair] = field(default_factory=list)
    refusals: list[Refusal] = field(default_factory=list)
    failed: list[Refusal] = field(default_factory=list)
    has_planned: bool = False

    @property
    def exit_code(self) -> int:
        return 4 if self.failed else exit_code(self.unapplied, self.refusals) or (0 if self.has_planned else 3)

    def note(self, outcome: Applied) -> None:
        if outcome.result is Result.APPLIED:
            return self.applied.append(outcome.repair)
        refusal = Refusal(outcome.repair.need, outcome.message, outcome.remedy, outcome.is_blind)
        return (self.failed if outcome.result is Result.FAILED else self.refusals).append(refusal)


@dataclass
class Run:
    api: Api
    open_source: Callable[[Scope], AbstractContextManager[Source]]
    store: Store
    journal: Journal
    on_outcome: Callable[[Applied], None]
    cool_down: timedelta
    max_changes: int | None = None
    tally: Tally = field(default_factory=Tally)
    changes: int = 0
    is_stopped: bool = False

    def __post_init__(self) -> None:
        self._applier = Applier(self.api, self.journal)

    @property
    def is_at_limit(self) -> bool:
        return self.changes == self.max_changes

    def resume(self) -> None:
        """Finishing a rule that is already gone counts against no limit."""
        with stopping_gently() as stop:
            for entry in self.unfinished():
                if self.is_stopped or stop.is_set():
                    self.tally.unapplied.append(entry.repair)
                else:
                    self._note(self._applier.resume(entry))
        self.is_stopped |= stop.is_set()

    def plan(self, request: Request) -> Planned:
        checks = proof_checks(request.policy)
        underway = self._underway()
        known = remembered_links(self.store) | request.remembered
        known |= {rule: SeenLink(relative(step.before["target"]), step.endpoints) for rule, step in underway.items()}
        planned = self._read(request, plan_needs(checks), lambda estate: make_plan(estate, request, checks), known)
        plan = cooled_down(planned.plan, self.journal, self.cool_down)
        # The journal, not the planner, speaks for a rule that is half recreated.
        repairs = tuple(each for each in plan.repairs if each.need.subject not in underway)
        refusals = tuple(each for each in plan.refusals if each.need.subject not in underway)
        used = {rule: known[rule] for rule in (repair.need.subject for repair in repairs) if rule in known}
        self.tally.has_planned = True
        return planned._replace(plan=Plan(structs.replace(request, remembered=used), repairs, refusals))

    def unfinished(self) -> list[Entry]:
        return [entry for entry in self.journal.pending() if entry.repair.need.kind is RepairKind.CLOSED_PSC]

    def replan(self, saved: SavedPlan) -> Planned:
        planned = self.plan(saved.plan.request)
        entries = [*self.journal.since(saved.created - CLOCK_SLACK), *self.journal.pending()]
        ours = (entry for entry in entries if entry.plan_checksum == saved.checksum)
        written = {resource_of(step) for entry in ours for step, _ in entry.written()}
        return planned._replace(plan=still_valid(saved.plan, planned.plan, written))

    def reconsider(self, plan: Plan) -> Sequence[Repair]:
        """The repairs that would still be planned and proved now."""
        current = still_valid(Plan(plan.request, plan.repairs), self.plan(plan.request).plan, ())
        repairs = {repair.need.key: repair for repair in plan.repairs}
        for each in current.refusals:
            self._note(
                Applied(repairs[each.need.key], Result.REFUSED, each.reason, each.remedy, is_blind=each.is_blind)
            )
        return current.repairs

    def left_to_undo(self, repairs: Sequence[Repair]) -> list[Repair]:
        """Those that fresh reads show to be neither undone already nor refused."""
        cloud, left = self._applier.cloud, []
        earlier: dict[str, list[Step]] = defaultdict(list)
        for repair in repairs:
            cloud.start_clock()
            with refusing(repair.need, self.tally.refusals):
                if steps := [each for each in repair.steps if is_left_to_undo(cloud, each, earlier[resource_of(each)])]:
                    left.append(structs.replace(repair, steps=tuple(steps)))
                for step in steps:
                    earlier[resource_of(step)].append(step)
        self.tally.has_planned = True
        return left

    def remember(self, estate: Estate) -> None:
        try:
            remember_links(self.store, estate)
        except UsageError as error:
            log.event("links.unsaved", f"Which endpoint each rule serves was not saved. {error}", severity="WARNING")

    def apply(self, repairs: Sequence[Repair], checksum: str = "") -> None:
        done: set[Need] = set()
        with stopping_gently() as stop:
            for repair in repairs:
                if self.is_stopped or stop.is_set() or self.is_at_limit:
                    self.tally.unapplied.append(repair)
                elif missing := [need for need in repair.waits_for if need not in done]:
                    reason = f"It is safe only after the repair of {missing[0].detail} in {short(missing[0].subject)}."
                    self._note(Applied(repair, Result.REFUSED, reason))
                else:
                    outcome = self._applier.apply(repair, checksum)
                    self.changes += outcome.wrote
                    if outcome.result is Result.APPLIED:
                        done.add(repair.need)
                    self._note(outcome)
        self.is_stopped |= stop.is_set()

    def verify(self, before: Planned) -> None:
        """Read everything afresh. A repair counts only if its findings now pass, and nothing has stopped passing."""
        request = before.plan.request
        checks = proof_checks(request.policy)
        known = before.estate.remembered
        estate, findings = self._read(request, needs_of(checks), lambda each: (each, judge(each, checks)), known)
        self.remember(estate)
        now = {finding.id: finding for finding in findings}
        passed = [each.id for each in before.findings if each.status is Status.PASS and each.id in now]
        broken = {now[id].resource: now[id] for id in passed if now[id].status is Status.FAIL}
        blindness = next(iter(estate.psc.gaps + estate.endpoints.gaps), None)
        applied, self.tally.applied = self.tally.applied, []
        for repair in applied:
            own = [now.get(id) for id in repair.need.findings]
            doubts = [each for each in (*own, broken.get(repair.network)) if each and each.status is not Status.PASS]
            if doubts:
                self._doubt(repair, f"Afterwards: {doubts[0].message}", is_blind=doubts[0].status is Status.UNKNOWN)
            elif None in own and blindness:
                self._doubt(repair, f"It could not be verified. {blindness.message}", is_blind=True)
            else:
                self.tally.applied.append(repair)

    def _underway(self) -> dict[str, RecreateRule]:
        steps = (step for entry in self.unfinished() for step in entry.repair.steps)
        return {step.rule: step for step in steps if isinstance(step, RecreateRule)}

    def _read(
        self, request: Request, needed: Sequence[Kind[Any]], work: Callable[[Estate], T], known: Mapping[str, SeenLink]
    ) -> T:
        """A rule that is half recreated stands as it was: no other repair may replace it, or be blamed for it."""
        underway = self._underway().values()

        def work_on(estate: Estate) -> T:
            if underway:
                estate = replace(estate, snapshot=with_rules_as_they_were(estate.snapshot, underway))
            return work(estate)

        with self.open_source(request.scope) as source:
            return gather(source, request.policy, needed, work_on, known)

    def _doubt(self, repair: Repair, message: str, *, is_blind: bool) -> None:
        self._note(
            Applied(repair, Result.REFUSED if is_blind else Result.FAILED, message, wrote=True, is_blind=is_blind)
        )

    def _note(self, outcome: Applied) -> None:
        self.is_stopped |= outcome.ends_run
        self.tally.note(outcome)
        self.on_outcome(outcome)
