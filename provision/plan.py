"""A plan: what will be repaired, what will not and why, and what was asked for."""

from collections.abc import Iterator
from contextlib import contextmanager

from msgspec import Struct, field

from auditor.network.links import SeenLink
from auditor.policy import Policy
from auditor.resources.gaps import Unread
from auditor.resources.scope import Scope
from auditor.verdict import Choice
from provision.steps import Step


class RepairKind(Choice):
    CLOSED_PSC = "closed-psc"
    DNS = "dns"
    CONNECT = "connect"


class Request(Struct, frozen=True, forbid_unknown_fields=True):
    scope: Scope
    policy: Policy
    only: tuple[RepairKind, ...] = tuple(RepairKind)
    repoint: bool = False
    include_managed: bool = False
    whole_api_zone: bool = False
    remembered: dict[str, SeenLink] = field(default_factory=dict)


class Need(Struct, frozen=True, forbid_unknown_fields=True):
    """Something that wants repairing."""

    kind: RepairKind
    subject: str
    """A rule, or a network."""
    detail: str = ""
    """For a network, the domain, host or endpoint."""
    findings: tuple[str, ...] = ()
    """The IDs of the findings that a repair must clear."""

    @property
    def key(self) -> tuple[str, str, str]:
        return self.kind, self.subject, self.detail


class Repair(Struct, frozen=True, forbid_unknown_fields=True):
    need: Need
    why: str
    steps: tuple[Step, ...]
    network: str
    hosts: tuple[str, ...] = ()
    """The host names whose answer it may change."""
    notes: tuple[str, ...] = ()
    waits_for: tuple[Need, ...] = ()
    """The earlier repairs without which it was not proved: their zones shield some networks from it."""


class Refusal(Struct, frozen=True, forbid_unknown_fields=True):
    need: Need
    reason: str
    remedy: str = ""
    is_blind: bool = False
    """Whether it is only that we could not see enough to decide."""


class Plan(Struct, frozen=True, forbid_unknown_fields=True):
    request: Request
    repairs: tuple[Repair, ...] = ()
    refusals: tuple[Refusal, ...] = ()


class Refused(Exception):
    """A repair would not be safe. Nothing has been changed."""

    def __init__(self, reason: str, remedy: str = "") -> None:
        super().__init__(reason)
        self.reason, self.remedy = reason, remedy


@contextmanager
def refusing(need: Need, refusals: list[Refusal]) -> Iterator[None]:
    """Note a refusal or a failed read against the need, and go on to the next."""
    try:
        yield
    except Refused as refused:
        refusals.append(Refusal(need, refused.reason, refused.remedy))
    except Unread as unread:
        refusals.append(Refusal(need, unread.gap.message, unread.gap.remedy, is_blind=True))
