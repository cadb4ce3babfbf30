"""Plans the reverse of a run's DNS changes, from its journal."""

from collections.abc import Iterator, Sequence

from auditor.resources.names import short
from provision.plan import Need, Repair, RepairKind
from provision.state.journal import Act, Entry
from provision.steps import BindZone, ChangeRecords, CreateRule, CreateZone, RecreateRule, RemoveZone, Step, UnbindZone


def reversal(entries: Sequence[Entry]) -> tuple[list[Repair], list[str]]:
    """The repairs that undo the entries, last first, and a sentence for each change that cannot be undone."""
    repairs, lasting = [], []
    for entry in reversed(entries):
        if steps := tuple(_reversed(entry)):
            need = Need(RepairKind.DNS, entry.repair.need.subject, entry.repair.need.detail)
            repairs.append(Repair(need, f"Undoes what run {entry.run} did.", steps, entry.repair.network))
        for step, _ in entry.written():
            if isinstance(step, RecreateRule):
                lasting.append(
                    f"Rule {short(step.rule)} stays as recreated: its old attachment was deleted, and cannot come back."
                )
            elif isinstance(step, CreateRule):
                lasting.append(f"Rule {short(step.rule)} and its address stay: only a CLOSED rule is ever deleted.")
            elif isinstance(step, UnbindZone | RemoveZone):
                lasting.append(f"Zone {short(step.zone)} stays undone: an ordinary run plans and proves it afresh.")
    return repairs, list(dict.fromkeys(lasting))


def _reversed(entry: Entry) -> Iterator[Step]:
    written = entry.written()
    bound = {step.zone for step, _ in written if isinstance(step, BindZone)}
    made = {
        step.zone
        for step, acts in written
        if isinstance(step, CreateZone) and (Act.CREATE in acts or step.zone in bound)
    }
    for step, _ in reversed(written):
        match step:
            case CreateZone() if step.zone in made:
                yield RemoveZone(step.zone, entry.repair.network, step.records)
            case CreateZone():
                yield ChangeRecords(step.zone, deletions=step.records, additions=())
            case BindZone() if step.zone not in made:
                yield UnbindZone(step.zone, step.network)
            case ChangeRecords():
                yield ChangeRecords(step.zone, deletions=step.additions, additions=step.deletions)
