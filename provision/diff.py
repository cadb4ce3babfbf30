"""A plan, for a terminal: what changes reads like a diff, and what does not says why."""

from collections.abc import Iterable, Iterator, Sequence

from auditor.reports.screen import Screen, Styled
from auditor.resources.names import leaf, relative, short
from auditor.wording import count, listing
from provision.plan import Need, Refusal, Repair
from provision.steps import (
    KEPT_FIELDS,
    BindZone,
    ChangeRecords,
    CreateRule,
    CreateZone,
    Record,
    RecreateRule,
    RemoveZone,
    ReserveAddress,
    Step,
    UnbindZone,
    is_awaited,
)

INDENT = 4
STYLES = {"+": "green", "-": "red", "~": "yellow", " ": "dim"}


def title(need: Need) -> str:
    return " ".join(filter(None, [short(need.subject), short(need.detail)]))


def draw_plan(repairs: Sequence[Repair], refusals: Sequence[Refusal], screen: Screen) -> None:
    for repair in repairs:
        screen.line(Styled(f"{repair.need.kind}  ", "bold cyan"), Styled(title(repair.need), "bold"))
        screen.prose(repair.why, INDENT)
        for sign, text in (line for step in repair.steps for line in _lines(step)):
            nesting = "  " if text.startswith(" ") else ""
            lead = Styled(f"{sign} ".rjust(INDENT) + nesting, STYLES[sign])
            screen.prose(text.strip(), len(lead.text), STYLES[sign], [lead])
        for note in repair.notes:
            screen.prose(note, INDENT, "bold yellow", [Styled("! ".rjust(INDENT), "bold yellow")])
        screen.line()
    _draw_refusals(refusals, screen)


def _draw_refusals(refusals: Iterable[Refusal], screen: Screen) -> None:
    """Needs that are refused for one reason are told together."""
    alike: dict[tuple[bool, str, str], list[Need]] = {}
    for refusal in refusals:
        alike.setdefault((refusal.is_blind, refusal.reason, refusal.remedy), []).append(refusal.need)
    for (is_blind, reason, remedy), needs in alike.items():
        label = Styled("cannot see  ", "bold yellow") if is_blind else Styled("refused  ", "bold red")
        screen.prose(listing(set(map(title, needs)), most=3), len(label.text), "bold", [label])
        screen.prose(reason, INDENT)
        screen.remedy(remedy, INDENT)
        screen.line()


def summary(repairs: Sequence[Repair], refusals: Sequence[Refusal], if_empty: str) -> str:
    refused = sum(not refusal.is_blind for refusal in refusals)
    parts = [count(len(repairs), "repair")]
    if refused:
        parts.append(f"{refused:,} refused")
    if refused < len(refusals):
        parts.append("some things could not be seen")
    return f"Plan: {', '.join(parts)}." if repairs or refusals else if_empty


def _lines(step: Step) -> Iterator[tuple[str, str]]:
    match step:
        case RecreateRule():
            kept = ["name", f"IP {step.before['IPAddress']}"]
            kept += [field for field in (*KEPT_FIELDS, "labels") if step.before.get(field)]
            yield "~", f"recreate {step.rule}"
            yield "-", f" target {short(relative(step.before['target']))}"
            yield "+", f" target {short(step.attachment)}"
            yield " ", f" keeps {', '.join(kept)}"
        case ReserveAddress():
            yield "+", f"address {short(step.address)} in subnet {short(step.subnet)}"
        case CreateRule():
            yield "+", f"rule {step.rule}, with global access" if step.global_access else f"rule {step.rule}"
            yield "+", f" target {short(step.attachment)}"
        case CreateZone():
            yield "+", f"private zone {short(step.zone)} for {step.domain}."
            yield from _records("+", step.records)
        case BindZone():
            keeping = f", keeping {listing(map(short, step.others))}" if step.others else ""
            yield "+", f"bind zone {short(step.zone)} to network {short(step.network)}{keeping}"
        case ChangeRecords():
            yield "~", f"zone {short(step.zone)}"
            yield from (*_records("-", step.deletions), *_records("+", step.additions))
        case UnbindZone():
            yield "-", f"unbind zone {short(step.zone)} from network {short(step.network)}"
        case RemoveZone():
            yield "-", f"zone {short(step.zone)}, and its binding to network {short(step.network)}"
            yield from _records("-", step.records)


def _records(sign: str, records: Iterable[Record]) -> Iterator[tuple[str, str]]:
    for record in records:
        data = (f"(the IP of {leaf(each)})" if is_awaited(each) else each for each in record.rrdatas)
        yield sign, f" {record.name} {record.ttl} {record.type} {' '.join(data)}"
