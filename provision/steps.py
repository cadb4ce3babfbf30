"""The changes that a repair is made of. They are plain values: saved, shown, simulated and applied elsewhere."""

from collections.abc import Iterable, Mapping
from typing import Self

from msgspec import Struct, structs

from auditor.resources.dns import RecordSet
from auditor.resources.snapshot import Json

OUR_LABELS = {"created-by": "privatepath"}
BORN_WITH = {"NS", "SOA"}
"""The record types that a new zone already holds."""
DESCRIPTION = "Private path to Vertex AI. Created by privatepath."


class Record(Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    type: str
    ttl: int
    rrdatas: tuple[str, ...]
    """In the order read, which a deletion must repeat. An address not reserved yet stands as its resource name."""

    @classmethod
    def of(cls, record: RecordSet) -> Self:
        return cls(record.name, record.type, record.ttl, record.rrdatas)

    @property
    def key(self) -> tuple[str, str]:
        return self.name.lower(), self.type

    @property
    def meaning(self) -> tuple[tuple[str, str], int, frozenset[str]]:
        return self.key, self.ttl, frozenset(self.rrdatas)


class Change(Struct, frozen=True, tag_field="step", tag=True, forbid_unknown_fields=True):
    pass


class RecreateRule(Change, frozen=True):
    rule: str
    before: Json
    """The CLOSED rule, whole."""
    address: str
    endpoints: tuple[str, ...]
    attachment: str


class ReserveAddress(Change, frozen=True):
    address: str
    subnet: str


class CreateRule(Change, frozen=True):
    rule: str
    network: str
    global_access: bool
    address: str
    endpoints: tuple[str, ...]
    attachment: str


class CreateZone(Change, frozen=True):
    """Created unbound and then filled: a bound, empty zone would deny every name beneath it."""

    zone: str
    domain: str
    records: tuple[Record, ...]


class BindZone(Change, frozen=True):
    zone: str
    domain: str
    network: str
    records: tuple[Record, ...]
    """What the zone must still hold."""
    others: tuple[str, ...] = ()
    """The networks that it is bound to already."""
    clusters: tuple[str, ...] = ()


class ChangeRecords(Change, frozen=True):
    """One atomic change, which fails unless its deletions still match."""

    zone: str
    deletions: tuple[Record, ...]
    additions: tuple[Record, ...]


class UnbindZone(Change, frozen=True):
    zone: str
    network: str


class RemoveZone(Change, frozen=True):
    """Unbinds, empties and deletes a zone that still has only this network and these records."""

    zone: str
    network: str
    records: tuple[Record, ...]


Step = RecreateRule | ReserveAddress | CreateRule | CreateZone | BindZone | ChangeRecords | UnbindZone | RemoveZone

KEPT_FIELDS = ("description", "network", "allowPscGlobalAccess", "noAutomateDnsZone", "serviceDirectoryRegistrations")


def with_addresses(step: Step, reserved: Mapping[str, str]) -> Step:
    """The step with each address's IP in place of its resource name."""

    def filled(records: Iterable[Record]) -> tuple[Record, ...]:
        return tuple(structs.replace(each, rrdatas=tuple(reserved.get(d, d) for d in each.rrdatas)) for each in records)

    if isinstance(step, ChangeRecords):
        return structs.replace(step, additions=filled(step.additions))
    return structs.replace(step, records=filled(step.records)) if isinstance(step, CreateZone | BindZone) else step


def awaited_addresses(step: Step) -> set[str]:
    """The addresses that the step's records name in place of an IP."""
    match step:
        case ChangeRecords(additions=records) | CreateZone(records=records) | BindZone(records=records):
            return {data for record in records for data in record.rrdatas if is_awaited(data)}
    return set()


def is_awaited(data: str) -> bool:
    """Whether a record's data is the resource name of an address, which stands for its IP."""
    return "/addresses/" in data


def resource_of(step: Step) -> str:
    if isinstance(step, ReserveAddress):
        return step.address
    return step.rule if isinstance(step, RecreateRule | CreateRule) else step.zone
