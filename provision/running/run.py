"""Applies repairs in turn, until there are none left, the limit is reached or the run is told to stop."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from auditor.resources.names import short
from provision.applying.applier import Applier, Outcome
from provision.plan import Need, Repair
from provision.running.tally import Tally
from provision.running.verification import Verification
from provision.state.journal import Entry, Result


@dataclass
class Run:
    applier: Applier
    on_outcome: Callable[[Outcome], None]
    max_changes: int | None
    tally: Tally = field(default_factory=Tally)
    changes: int = 0
    is_stopped: bool = False

    @property
    def is_at_limit(self) -> bool:
        return self.changes == self.max_changes

    def stop(self) -> None:
        """The repair in hand is finished, and no other starts."""
        self.is_stopped = True

    def resume(self, entries: Sequence[Entry]) -> None:
        """Finishing a rule that is already gone counts against no limit."""
        for entry in entries:
            if self.is_stopped:
                self.tally.unapplied.append(entry.repair)
            else:
                self.note(self.applier.resume(entry))

    def apply(self, repairs: Sequence[Repair], checksum: str) -> None:
        done: set[Need] = set()
        for repair in repairs:
            if self.is_stopped or self.is_at_limit:
                self.tally.unapplied.append(repair)
            elif missing := [need for need in repair.waits_for if need not in done]:
                reason = f"It is safe only after the repair of {missing[0].detail} in {short(missing[0].subject)}."
                self.note(Outcome(repair, Result.REFUSED, reason))
            else:
                outcome = self.applier.apply(repair, checksum)
                if outcome.wrote:
                    self.changes += 1
                if outcome.result is Result.APPLIED:
                    done.add(repair.need)
                self.note(outcome)

    def verify(self, verification: Verification) -> None:
        applied, self.tally.applied = self.tally.applied, []
        for repair in applied:
            if doubt := verification.doubt_about(repair):
                self.note(doubt)
            else:
                self.tally.applied.append(repair)

    def note(self, outcome: Outcome) -> None:
        if outcome.ends_run:
            self.stop()
        self.tally.note(outcome)
        self.on_outcome(outcome)
