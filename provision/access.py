"""The permissions that each step's writes need, and where. This drives both the check before a delete and the roles."""

from collections.abc import Iterator
from enum import Enum

from auditor.resources.names import home, relative
from provision.steps import (
    BindZone,
    ChangeRecords,
    CreateRule,
    CreateZone,
    RecreateRule,
    RemoveZone,
    ReserveAddress,
    Step,
    UnbindZone,
)


class To(Enum):
    """Each thing that a repair does, with its permissions."""

    CREATE_RULE = (
        "compute.forwardingRules.create",
        "compute.forwardingRules.get",
        "compute.forwardingRules.pscCreate",
        "compute.regionOperations.get",
        "servicedirectory.namespaces.create",
        "servicedirectory.services.create",
    )
    DELETE_RULE = (
        "compute.forwardingRules.delete",
        "compute.forwardingRules.pscDelete",
        "servicedirectory.namespaces.delete",
        "servicedirectory.services.delete",
    )
    LABEL_RULE = ("compute.forwardingRules.pscSetLabels", "compute.forwardingRules.setLabels")
    USE_ADDRESS = ("compute.addresses.get", "compute.addresses.use", "compute.addresses.useInternal")
    RESERVE_ADDRESS = ("compute.addresses.create", "compute.addresses.createInternal")
    USE_NETWORK = ("compute.networks.use",)
    USE_SUBNET = ("compute.subnetworks.use",)
    CHANGE_RECORDS = (
        "dns.changes.create",
        "dns.managedZones.get",
        "dns.resourceRecordSets.create",
        "dns.resourceRecordSets.delete",
        "dns.resourceRecordSets.update",
    )
    CREATE_ZONE = ("dns.managedZones.create",)
    DELETE_ZONE = ("dns.managedZones.delete",)
    UPDATE_ZONE = ("dns.managedZones.get", "dns.managedZones.update")
    BIND_NETWORK = ("dns.networks.bindPrivateDNSZone",)


FOR_ANY_REPAIR = frozenset(permission for action in To for permission in action.value)
Access = tuple[str, list[To]]
"""A project or subnet, and what is done there."""


def access_for(step: Step) -> Iterator[Access]:
    match step:
        case RecreateRule():
            yield home(step.rule), [To.CREATE_RULE, To.DELETE_RULE]
            if step.before.get("labels"):
                yield home(step.rule), [To.LABEL_RULE]
            yield home(step.address), [To.USE_ADDRESS]
            yield home(relative(step.before["network"])), [To.USE_NETWORK]
        case ReserveAddress():
            yield home(step.address), [To.RESERVE_ADDRESS]
            yield step.subnet, [To.USE_SUBNET]
        case CreateRule():
            yield home(step.rule), [To.CREATE_RULE, To.USE_ADDRESS]
            yield home(step.network), [To.USE_NETWORK]
        case CreateZone():
            yield home(step.zone), [To.CREATE_ZONE, To.CHANGE_RECORDS]
        case BindZone() | UnbindZone():
            yield home(step.zone), [To.UPDATE_ZONE]
            yield home(step.network), [To.BIND_NETWORK]
        case ChangeRecords():
            yield home(step.zone), [To.CHANGE_RECORDS]
        case RemoveZone():
            yield home(step.zone), [To.UPDATE_ZONE, To.CHANGE_RECORDS, To.DELETE_ZONE]
