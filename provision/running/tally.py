"""What became of everything that needed repair, and the exit code that follows."""

from dataclasses import dataclass, field

from provision.applying.applier import Outcome
from provision.plan import Refusal, Repair
from provision.state.journal import Result


@dataclass
class Tally:
    applied: list[Repair] = field(default_factory=list)
    unapplied: list[Repair] = field(default_factory=list)
    refusals: list[Refusal] = field(default_factory=list)
    failed: list[Repair] = field(default_factory=list)
    has_planned: bool = False

    @property
    def exit_code(self) -> int:
        """4 for a refusal outranks 1 for changes not applied, which outranks 3 for not seeing enough."""
        if self.failed or not all(refusal.is_blind for refusal in self.refusals):
            return 4
        if self.unapplied:
            return 1
        return 3 if self.refusals or not self.has_planned else 0

    def note(self, outcome: Outcome) -> None:
        if outcome.result is Result.APPLIED:
            self.applied.append(outcome.repair)
        elif outcome.result is Result.FAILED:
            self.failed.append(outcome.repair)
        else:
            self.refusals.append(Refusal(outcome.repair.need, outcome.message, outcome.remedy, outcome.is_blind))
