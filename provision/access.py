"""The permissions that each step's writes need, and where. This drives both the check before a delete and the roles."""

from collections.abc import Iterator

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

TO_CREATE_RULE = [
    "compute.forwardingRules.create",
    "compute.forwardingRules.get",
    "compute.forwardingRules.pscCreate",
    "compute.regionOperations.get",
    "servicedirectory.namespaces.create",
    "servicedirectory.services.create",
]
TO_DELETE_RULE = [
    "compute.forwardingRules.delete",
    "compute.forwardingRules.pscDelete",
    "servicedirectory.namespaces.delete",
    "servicedirectory.services.delete",
]
TO_LABEL_RULE = ["compute.forwardingRules.pscSetLabels", "compute.forwardingRules.setLabels"]
TO_USE_ADDRESS = ["compute.addresses.get", "compute.addresses.use", "compute.addresses.useInternal"]
TO_RESERVE_ADDRESS = ["compute.addresses.create", "compute.addresses.createInternal"]
TO_USE_NETWORK = ["compute.networks.use"]
TO_USE_SUBNET = ["compute.subnetworks.use"]
TO_CHANGE_RECORDS = [
    "dns.changes.create",
    "dns.managedZones.get",
    "dns.resourceRecordSets.create",
    "dns.resourceRecordSets.delete",
    "dns.resourceRecordSets.update",
]
TO_CREATE_ZONE = ["dns.managedZones.create"]
TO_DELETE_ZONE = ["dns.managedZones.delete"]
TO_UPDATE_ZONE = ["dns.managedZones.get", "dns.managedZones.update"]
TO_BIND_NETWORK = ["dns.networks.bindPrivateDNSZone"]


def permissions_for(step: Step) -> Iterator[tuple[str, list[str]]]:
    """Each project or subnet, with the permissions needed there."""
    match step:
        case RecreateRule():
            yield home(step.rule), TO_CREATE_RULE + TO_DELETE_RULE + TO_LABEL_RULE * bool(step.before.get("labels"))
            yield home(step.address), TO_USE_ADDRESS
            yield home(relative(step.before["network"])), TO_USE_NETWORK
        case ReserveAddress():
            yield home(step.address), TO_RESERVE_ADDRESS
            yield step.subnet, TO_USE_SUBNET
        case CreateRule():
            yield home(step.rule), TO_CREATE_RULE + TO_USE_ADDRESS
            yield home(step.network), TO_USE_NETWORK
        case CreateZone():
            yield home(step.zone), TO_CREATE_ZONE + TO_CHANGE_RECORDS
        case BindZone() | UnbindZone():
            yield home(step.zone), TO_UPDATE_ZONE
            yield home(step.network), TO_BIND_NETWORK
        case ChangeRecords():
            yield home(step.zone), TO_CHANGE_RECORDS
        case RemoveZone():
            yield home(step.zone), TO_UPDATE_ZONE + TO_CHANGE_RECORDS + TO_DELETE_ZONE
