"""Networks, subnets, routes, routers, addresses and forwarding rules."""

import re
from collections.abc import Iterator

from auditor.resources import kinds
from auditor.resources.names import COMPUTE_URL, home, leaf
from auditor.sources.terraform.model import Item, compute_item, model
from auditor.sources.terraform.resource import (
    ADDRESS,
    GLOBAL,
    GLOBAL_ADDRESS,
    NETWORK,
    REGIONAL,
    ROUTER,
    SUBNET,
    UNKNOWN,
    Resource,
    Unknown,
)

GATEWAY = "default-internet-gateway"
ADVERTISING = ("advertise_mode", "advertised_groups", "advertised_ip_ranges")


@model("compute_network", kind=kinds.NETWORKS)
def network(r: Resource) -> Iterator[Item]:
    body = r.fields("network_firewall_policy_enforcement_order", "auto_create_subnetworks")
    yield compute_item(kinds.NETWORKS, r, NETWORK, body | {"routingConfig": r.fields("routing_mode")})
    if not r["delete_default_routes_on_create"]:
        name = r.named(GLOBAL + "routes", f"default-route-{r.label}")
        route = {"network": COMPUTE_URL + r.name, "destRange": "0.0.0.0/0", "nextHopGateway": GATEWAY}
        yield Item(kinds.ROUTES, r.home, {"selfLink": COMPUTE_URL + name, **route}, name)


@model("compute_network_peering", kind=kinds.NETWORKS, scope=lambda r: home(r.link("network", NETWORK)))
def peering(r: Resource) -> Iterator[Item]:
    name, body = r.link("network", NETWORK), {"name": r.label, **r.fields("import_custom_routes", "state")}
    yield Item(kinds.NETWORKS, home(name), body, name, field=("peerings",))


@model("compute_network_peering_routes_config", kind=kinds.NETWORKS)
def peering_routes(r: Resource) -> Iterator[Item]:
    name = "servicenetworking-googleapis-com" if r.values.get("peering") is UNKNOWN else r["peering"]
    body = {"name": name, **r.fields("import_custom_routes")}
    yield Item(kinds.NETWORKS, r.home, body, r.link("network", NETWORK), field=("peerings",), lasts=True)


@model("compute_subnetwork", kind=kinds.SUBNETS)
def subnet(r: Resource) -> Iterator[Item]:
    body = {"network": r.url("network", NETWORK), **r.fields("ip_cidr_range", "private_ip_google_access", "purpose")}
    yield compute_item(kinds.SUBNETS, r, SUBNET, body)


@model("compute_route", kind=kinds.ROUTES)
def route(r: Resource) -> Iterator[Item]:
    network = r.link("network", NETWORK)
    body = {"network": COMPUTE_URL + network, **r.fields("dest_range", "priority", "tags", "next_hop_gateway")}
    yield compute_item(kinds.ROUTES, r, GLOBAL + "routes", body, network)


@model("network_connectivity_policy_based_route", kind=kinds.POLICY_BASED_ROUTES)
def policy_based_route(r: Resource) -> Iterator[Item]:
    name = f"{r.home}/locations/global/policyBasedRoutes/{r.label}"
    body = r.fields("filter", "priority", "virtual_machine", "interconnect_attachment", "next_hop_other_routes")
    yield Item(kinds.POLICY_BASED_ROUTES, r.home, {"name": name, "network": r.link("network", NETWORK), **body}, name)


@model("compute_router", kind=kinds.ROUTERS)
def router(r: Resource) -> Iterator[Item]:
    yield compute_item(kinds.ROUTERS, r, ROUTER, {"network": r.url("network", NETWORK), **r.fields("bgp")})


@model("compute_router_nat", kind=kinds.ROUTERS)
def nat(r: Resource) -> Iterator[Item]:
    subnets = r.links("subnetwork.name", SUBNET)
    blocks = r.values.get("subnetwork") or []
    # Subnets that are found through references come last, and in no order.
    ordered = sorted(blocks, key=lambda block: block["name"] is UNKNOWN)
    ranges = [r.rest(block["source_ip_ranges_to_nat"], "subnetwork") for block in ordered]
    if len({str(each) for each, block in zip(ranges, ordered, strict=True) if block["name"] is UNKNOWN}) > 1:
        raise Unknown(r, ["subnetwork", "name"])
    listed = [{"name": name, "sourceIpRangesToNat": each} for name, each in zip(subnets, ranges, strict=True)]
    body = r.fields("type", "endpoint_types", "source_subnetwork_ip_ranges_to_nat")
    body |= {"name": r.label, "subnetworks": listed}
    yield Item(kinds.ROUTERS, r.home, body, r.link("router", ROUTER), tuple(subnets), ("nats",))


@model("compute_router_peer", kind=kinds.ROUTERS)
def bgp_peer(r: Resource) -> Iterator[Item]:
    body = {"name": r.label, "interfaceName": r["interface"], "enable": "FALSE" if r["enable"] is False else "TRUE"}
    yield Item(kinds.ROUTERS, r.home, body | r.fields(*ADVERTISING), r.link("router", ROUTER), field=("bgpPeers",))


@model("compute_address", "compute_global_address", kind=kinds.ADDRESSES)
def address(r: Resource) -> Iterator[Item]:
    yield compute_item(
        kinds.ADDRESSES, r, ADDRESS if r.type == "compute_address" else GLOBAL_ADDRESS, r.fields("address")
    )


def _may_be_psc(r: Resource) -> bool:
    return not r["load_balancing_scheme"]


@model("compute_forwarding_rule", "compute_global_forwarding_rule", kind=kinds.FORWARDING_RULES, matters=_may_be_psc)
def forwarding_rule(r: Resource) -> Iterator[Item]:
    is_global = r.type == "compute_global_forwarding_rule"
    body = {
        "IPAddress": _ip_address(r, GLOBAL_ADDRESS if is_global else ADDRESS),
        "network": r.url("network", NETWORK) if r["load_balancing_scheme"] is None else None,
        **r.fields("target", "allow_psc_global_access", "psc_connection_status"),
    }
    collection = (GLOBAL if is_global else REGIONAL) + "forwardingRules"
    yield compute_item(kinds.FORWARDING_RULES, r, collection, body)


def _ip_address(r: Resource, collection: str) -> str:
    """The attribute holds an IP, or names a reserved address."""
    given = r.values.get("ip_address")
    if isinstance(given, str) and re.fullmatch(r"[\d.]+|.*:.*:[\w/]*", given):
        return given
    reserved = r.referred("ip_address", collection) or r.defined(r.link("ip_address", collection))
    if not reserved:
        raise Unknown(r, ["ip_address"])
    return str(reserved[0]["address"])


@model("compute_shared_vpc_service_project", kind=kinds.SHARED_VPC_HOST, scope=lambda _: "")
def service_project(r: Resource) -> Iterator[Item]:
    host = leaf(r.link("host_project", "projects"))
    yield Item(kinds.SHARED_VPC_HOST, r.link("service_project", "projects"), {"name": host})
