"""Compute Engine's shapes, apart from firewalls."""

from typing import Any

from msgspec import field

from auditor.resources.names import Ref, region_of
from auditor.resources.shape import Labels, Shape

NOT_FOR_WORKLOADS = {
    "GLOBAL_MANAGED_PROXY",
    "INTERNAL_HTTPS_LOAD_BALANCER",
    "PEER_MIGRATION",
    "PRIVATE_NAT",
    "PRIVATE_SERVICE_CONNECT",
    "REGIONAL_MANAGED_PROXY",
}


class Resource(Shape, frozen=True):
    name: Ref = field(name="selfLink")

    @property
    def region(self) -> str:
        return region_of(self.name)


class HostProject(Shape, frozen=True):
    name: str = ""


class Peering(Shape, frozen=True):
    name: str = ""
    network: Ref | None = None
    state: str = ""
    import_custom_routes: bool = False

    @property
    def is_service_networking(self) -> bool:
        return "servicenetworking" in f"{self.name} {self.network}"


class RoutingConfig(Shape, frozen=True):
    routing_mode: str = "REGIONAL"


class Network(Resource, frozen=True):
    network_firewall_policy_enforcement_order: str = "AFTER_CLASSIC_FIREWALL"
    routing_config: RoutingConfig = RoutingConfig()
    peerings: tuple[Peering, ...] = ()


class Subnet(Resource, frozen=True):
    network: Ref
    ip_cidr_range: str = ""
    private_ip_google_access: bool = False
    purpose: str = "PRIVATE"

    @property
    def holds_workloads(self) -> bool:
        return self.purpose not in NOT_FOR_WORKLOADS


class Route(Shape, frozen=True):
    dest_range: str
    name: Ref | None = field(name="selfLink", default=None)
    network: Ref | None = None
    priority: int = 1000
    tags: tuple[str, ...] = ()
    next_hop_gateway: str = ""
    route_status: str = "ACTIVE"
    imported: bool = True
    """For a peer's route, whether this network took it."""


class RouteFilter(Shape, frozen=True):
    ip_protocol: str = "ALL"
    src_range: str = "0.0.0.0/0"
    dest_range: str = "0.0.0.0/0"


class RouteMachines(Shape, frozen=True):
    tags: tuple[str, ...] = ()


class PolicyBasedRoute(Shape, frozen=True):
    name: str
    network: Ref
    filter: RouteFilter = RouteFilter()
    priority: int = 1000
    virtual_machine: RouteMachines = RouteMachines()
    interconnect_attachment: dict[str, Any] | None = None
    next_hop_other_routes: str = ""


class NatSubnet(Shape, frozen=True):
    name: Ref
    source_ip_ranges_to_nat: tuple[str, ...] = ("ALL_IP_RANGES",)


class Nat(Shape, frozen=True):
    name: str = ""
    type: str = "PUBLIC"
    endpoint_types: tuple[str, ...] = ("ENDPOINT_TYPE_VM",)
    source_subnetwork_ip_ranges_to_nat: str = ""
    subnetworks: tuple[NatSubnet, ...] = ()


class AdvertisedRange(Shape, frozen=True):
    range: str


class Advertiser(Shape, frozen=True):
    advertise_mode: str = "DEFAULT"
    advertised_groups: tuple[str, ...] = ()
    advertised_ip_ranges: tuple[AdvertisedRange, ...] = ()


class BgpPeer(Advertiser, frozen=True):
    name: str = ""
    interface_name: str = ""
    enable: str = "TRUE"


class RouterInterface(Shape, frozen=True):
    name: str = ""
    linked_vpn_tunnel: Ref | None = None
    linked_interconnect_attachment: Ref | None = None


class Router(Resource, frozen=True):
    network: Ref
    nats: tuple[Nat, ...] = ()
    bgp: Advertiser = Advertiser()
    bgp_peers: tuple[BgpPeer, ...] = ()
    interfaces: tuple[RouterInterface, ...] = ()

    @property
    def sessions(self) -> list[BgpPeer]:
        return [peer for peer in self.bgp_peers if peer.enable != "FALSE"]


class PeerStatus(Shape, frozen=True):
    name: str = ""
    status: str = "UNKNOWN"


class RouterState(Shape, frozen=True):
    best_routes: tuple[Route, ...] = ()
    bgp_peer_status: tuple[PeerStatus, ...] = ()


class RouterStatus(Shape, frozen=True):
    result: RouterState = RouterState()


class ForwardingRule(Resource, frozen=True):
    id: str = ""
    address: str = field(name="IPAddress", default="")
    network: Ref | None = None
    target: Ref | None = None
    psc_connection_status: str = ""
    allow_psc_global_access: bool = False
    labels: Labels = field(default_factory=dict)

    @property
    def targets_attachment(self) -> bool:
        return "/serviceAttachments/" in (self.target or "")


class Address(Resource, frozen=True):
    address: str = ""
    subnetwork: Ref | None = None
    users: tuple[Ref, ...] = ()


class ServerlessTarget(Shape, frozen=True):
    service: str = ""
    url_mask: str = ""


class PscData(Shape, frozen=True):
    psc_connection_status: str = ""


class EndpointGroup(Resource, frozen=True):
    """A network endpoint group."""

    psc_target_service: str = ""
    psc_data: PscData = PscData()
    cloud_run: ServerlessTarget = ServerlessTarget()


class Backend(Shape, frozen=True):
    group: Ref | None = None


class BackendService(Resource, frozen=True):
    load_balancing_scheme: str = "EXTERNAL"
    backends: tuple[Backend, ...] = ()
