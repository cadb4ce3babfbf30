"""A plan by resource. Its repairs each stand alone, so several may hold the same step; code must say it once."""

import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from auditor.wording import count, printable
from provision.diff import title
from provision.plan import Plan
from provision.steps import (
    BindZone,
    ChangeRecords,
    CreateRule,
    CreateZone,
    Record,
    RecreateRule,
    ReserveAddress,
    awaited_addresses,
)

WIDTH = 110
Records = dict[tuple[str, str], Record]


@dataclass
class ZoneWork:
    name: str
    domain: str = ""
    is_new: bool = False
    deletions: Records = field(default_factory=dict)
    additions: Records = field(default_factory=dict)
    expected: Records = field(default_factory=dict)
    """What it must hold before it is bound."""
    bindings: dict[str, BindZone] = field(default_factory=dict)
    """By network."""


class Merged:
    def __init__(self, plan: Plan) -> None:
        self.addresses: dict[str, ReserveAddress] = {}
        self.rules: dict[str, RecreateRule | CreateRule] = {}
        self.zones: dict[str, ZoneWork] = {}
        self.awaited: set[str] = set()
        """The addresses that records name in place of an IP. Some exist already."""
        for step in (step for repair in plan.repairs for step in repair.steps):
            self.awaited |= awaited_addresses(step)
            match step:
                case ReserveAddress():
                    self.addresses[step.address] = step
                case RecreateRule() | CreateRule():
                    self.rules[step.rule] = step
                case CreateZone() | BindZone() | ChangeRecords():
                    _add(self.zones.setdefault(step.zone, ZoneWork(step.zone)), step)
                case _:
                    raise ValueError(f"only --undo makes the step {type(step).__name__}")


def _add(zone: ZoneWork, step: CreateZone | BindZone | ChangeRecords) -> None:
    match step:
        case CreateZone():
            zone.domain, zone.is_new = step.domain, True
            zone.additions |= _by_key(step.records)
        case BindZone():
            zone.domain, zone.bindings[step.network] = step.domain, step
            zone.expected |= _by_key(step.records)
        case ChangeRecords():
            zone.deletions |= _by_key(step.deletions)
            zone.additions |= _by_key(step.additions)


def _by_key(records: Iterable[Record]) -> Records:
    return {record.key: record for record in records}


def comment(text: str, indent: int = 0) -> str:
    """The same in HCL and in shell. No character of the text can end it."""
    margin = "# " + " " * indent
    rows = textwrap.wrap(printable(text), WIDTH, break_long_words=False, break_on_hyphens=False)
    return "\n".join(margin + row for row in rows)


def preface(plan: Plan) -> str:
    return "\n".join(filter(None, _preface(plan)))


def _preface(plan: Plan) -> Iterator[str]:
    yield comment(f"Written by privatepath for {plan.request.scope}: {count(len(plan.repairs), 'repair')}.")
    for repair in plan.repairs:
        yield from ("#", comment(f"{repair.need.kind} {title(repair.need)}"), comment(repair.why, 2))
        yield from (comment(f"Note: {note}", 2) for note in repair.notes)
    for refusal in plan.refusals:
        yield from ("#", comment(f"{'CANNOT SEE' if refusal.is_blind else 'REFUSED'} {title(refusal.need)}"))
        yield from (comment(line, 2) for line in (refusal.reason, *refusal.remedy.split("\n")))
