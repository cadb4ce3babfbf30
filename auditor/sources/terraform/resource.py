"""One Terraform resource, read in the REST APIs' terms."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from auditor.resources.names import COMPUTE_URL, leaf, project_of, region_of
from auditor.resources.snapshot import Json
from auditor.sources.inventory import camel
from auditor.sources.terraform.document import Instance
from auditor.sources.terraform.references import Lost, References, expressions_at

UNKNOWN = object()
GLOBAL, REGIONAL = "projects/{project}/global/", "projects/{project}/regions/{region}/"
NETWORK, SUBNET, ROUTER = GLOBAL + "networks", REGIONAL + "subnetworks", REGIONAL + "routers"
ADDRESS, GLOBAL_ADDRESS = REGIONAL + "addresses", GLOBAL + "addresses"
ENDPOINT_GROUP = REGIONAL + "networkEndpointGroups"
ZONE, RESPONSE_POLICY = "projects/{project}/managedZones", "projects/{project}/responsePolicies"
POLICIES = {
    "compute_firewall_policy": "locations/global/firewallPolicies",
    "compute_network_firewall_policy": GLOBAL + "firewallPolicies",
    "compute_region_network_firewall_policy": REGIONAL + "firewallPolicies",
}
COLLECTIONS = {
    "project": "projects",
    "folder": "folders",
    "compute_network": NETWORK,
    "compute_subnetwork": SUBNET,
    "compute_router": ROUTER,
    "compute_address": ADDRESS,
    "compute_global_address": GLOBAL_ADDRESS,
    "compute_region_network_endpoint_group": ENDPOINT_GROUP,
    "dns_managed_zone": ZONE,
    "dns_response_policy": RESPONSE_POLICY,
    "access_context_manager_access_policy": "accessPolicies",
    "access_context_manager_service_perimeter": "servicePerimeters",
    **POLICIES,
    **{f"{name}_with_rules": collection for name, collection in POLICIES.items()},
}
"""Where each type that others refer to lives."""
NAMED_BY = {"project": "project_id", "dns_response_policy": "response_policy_name"}

COMPUTED = {
    *("project", "region", "network", "subnetwork", "direction", "destination_ranges", "purpose", "routing_mode"),
    *("private_ip_google_access", "endpoint_types", "dest_network_context", "src_network_context", "state"),
    *("dest_network_scope", "src_network_scope", "identifier_range", "create_time", "update_time", "error_message"),
    *("forwarding_rule", "psc_connection_status", "number"),
}
"""Unknown in a plan merely because the configuration leaves them to Google."""
SINGLE_BLOCKS = {
    *("match", "bgp", "filter", "virtual_machine", "interconnect_attachment", "local_data", "routing_policy"),
    *("primary_backup", "primary", "health_checked_targets", "forwarding_config", "service_directory_config"),
    *("alternative_name_server_config", "cloud_run"),
    *("status", "spec", "vpc_accessible_services", "ingress_from", "ingress_to", "egress_from", "egress_to"),
    *("basic", "custom", "expr", "device_policy", "vpc_subnetwork"),
}
"""Terraform gives these as a list of at most one."""
REST_NAMES = {"layer4_config": "layer4Configs", "target_secure_tag": "targetSecureTags", "primary": "primaryTargets"}


class Unknown(Exception):
    def __init__(self, resource: "Resource", attribute: Sequence[str]) -> None:
        super().__init__(f"{resource.address}: {'.'.join(attribute)} is not known until apply")


class Resource:
    def __init__(self, instance: Instance, references: References, *, before: bool = False) -> None:
        self._instance, self._references = instance, references
        self._block = references.block(instance)
        self.address, self.type = instance.address, instance.type.removeprefix("google_")
        change = instance.change
        self.is_new = bool(change and "create" in change.actions and not before)
        if change and not before:
            self.values = self._marked(change.after or {}, change.after_unknown, ())
        else:
            self.values = (change.before if change else instance.values) or {}

    def _marked(self, value: Any, unknown: Any, path: tuple[str, ...]) -> Any:
        if unknown is True:
            is_left_out = self._block and not any(True for _ in expressions_at(self._block.expressions, path))
            return None if is_left_out and path[-1] in COMPUTED else UNKNOWN
        if isinstance(unknown, dict) and isinstance(value, dict):
            return value | {key: self._marked(value.get(key), each, (*path, key)) for key, each in unknown.items()}
        if isinstance(unknown, list) and isinstance(value, list) and len(unknown) == len(value):
            return [self._marked(*pair, path) for pair in zip(value, unknown, strict=True)]
        return value

    def __getitem__(self, attribute: str) -> Any:
        """The value in REST spelling, or None if it is not set. Raises Unknown if any of it is."""
        return self.rest(self.values.get(attribute), attribute)

    def rest(self, value: Any, *path: str) -> Any:
        if value is UNKNOWN:
            raise Unknown(self, path)
        if isinstance(value, dict):
            return {REST_NAMES.get(key) or camel(key): self.rest(each, *path, key) for key, each in value.items()}
        if isinstance(value, list):
            items = [self.rest(each, *path) for each in value]
            return (items[0] if path[-1] in SINGLE_BLOCKS else items) if items else None
        return None if value == "" else value

    def fields(self, *attributes: str) -> Json:
        return {camel(attribute): self[attribute] for attribute in attributes}

    @cached_property
    def project(self) -> str:
        if self.values.get("project") is UNKNOWN:
            return leaf(self.link("project", "projects"))
        return self._references.project_id(leaf(self["project"] or self._from_provider("project")))

    @cached_property
    def home(self) -> str:
        return f"projects/{self.project}"

    @cached_property
    def region(self) -> str:
        return leaf(self["location"] or self["region"] or self._from_provider("region"))

    def _from_provider(self, setting: str) -> str:
        value = self._block and self._references.provider_setting(self._block, setting)
        if not isinstance(value, str):
            raise Unknown(self, [setting])
        return value

    @cached_property
    def label(self) -> str:
        """Its own short name. One that Google will choose changes no verdict, so the address stands in for it."""
        value = self.values.get(NAMED_BY.get(self.type, "name"))
        return leaf(value) if isinstance(value, str) else re.sub(r"[\W_]+", "-", self.address).strip("-")

    @cached_property
    def name(self) -> str:
        if self.type == "access_context_manager_service_perimeter":
            return f"{self.link('parent', 'accessPolicies')}/servicePerimeters/{self.label}"
        return self.named(COLLECTIONS[self.type], self.label)

    def named(self, collection: str, text: str) -> str:
        """The relative name for a URL, an ID or a short name."""
        if collection == "servicePerimeters" or text.startswith(("folders/", "organizations/")):
            return text
        project = self._references.project_id(project_of(text) or self.project) if "{project}" in collection else ""
        region = (region_of(text) or self.region) if "{region}" in collection else ""
        return f"{collection.format(project=project, region=region)}/{leaf(text)}"

    def leaves(self, *path: str) -> list[Any]:
        """The values at a path, through every block on the way."""
        return list(self._leaves(self.values, path, path))

    def _leaves(self, value: Any, rest: Sequence[str], path: Sequence[str]) -> Iterator[Any]:
        if isinstance(value, list):
            for each in value:
                yield from self._leaves(each, rest, path)
        elif rest and value is UNKNOWN:
            raise Unknown(self, path)
        elif rest and value:
            yield from self._leaves(value.get(rest[0]), rest[1:], path)
        elif value:
            yield value

    def links(self, path: str, collection: str) -> list[str]:
        """The names that an attribute refers to, found through the configuration where they are unknown."""
        values = self.leaves(*path.split("."))
        known = [self.named(collection, value) for value in values if value is not UNKNOWN]
        return known + [each.name for each in self.referred(path, collection)]

    def spelt(self, path: str, collection: str) -> list[str]:
        """As `links`, but with the known values as they are written, since they may be of other collections."""
        known = [value for value in self.leaves(*path.split(".")) if value is not UNKNOWN]
        return known + [each.name for each in self.referred(path, collection)]

    def link(self, path: str, collection: str) -> str:
        for name in self.links(path, collection):
            return name
        raise Unknown(self, [path])

    def url(self, path: str, collection: str) -> str:
        return COMPUTE_URL + self.link(path, collection)

    def defined(self, name: str) -> list["Resource"]:
        """The resource of this name, if the file has it."""
        namesakes = (Resource(each, self._references) for each in self._references.by_label.get(leaf(name), ()))
        return [each for each in namesakes if each.type in COLLECTIONS and each.name == name]

    def referred(self, path: str, collection: str) -> list["Resource"]:
        """The resource behind each unknown value at the path. Raises Unknown unless they match one for one."""
        attribute = path.split(".")
        if not (wanted := self.leaves(*attribute).count(UNKNOWN)):
            return []
        try:
            sources = self._references.sources(self._instance, attribute)
        except Lost:
            raise Unknown(self, attribute) from None
        found: dict[str, Resource] = {}
        for instance, field in sources:
            source = Resource(instance, self._references)
            if field and source.values.get(field) not in (None, UNKNOWN):
                continue
            if COLLECTIONS.get(source.type) == collection:
                found[source.address] = source
            elif field in ("network", "subnetwork", "project"):
                found |= {each.address: each for each in source.referred(field, collection)}
            else:
                raise Unknown(self, attribute)
        if len(found) != wanted:
            raise Unknown(self, attribute)
        return list(found.values())
