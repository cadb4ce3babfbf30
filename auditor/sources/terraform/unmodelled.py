"""The reads that a resource puts in doubt, beyond whatever of it we can model."""

from fnmatch import fnmatchcase
from functools import cache
from typing import Any

from auditor.resources import kinds
from auditor.resources.kind import Kind

AFFECTS: dict[str, tuple[Kind[Any], ...]] = {
    "dns_*": (kinds.ZONES,),
    "compute_*firewall*": (kinds.FIREWALLS,),
    "compute_organization_security_policy*": (kinds.FIREWALLS,),
    "compute_router_nat_address": (),
    "compute_router_*": (kinds.ROUTER_STATUS,),
    "compute_vpn_tunnel": (kinds.ROUTER_STATUS,),
    "compute_interconnect_attachment": (kinds.ROUTER_STATUS,),
    "network_connectivity_spoke": (kinds.ROUTES, kinds.SPOKES),
    "network_connectivity_hub": (kinds.HUB,),
    "cloud_run_*service": (kinds.SERVICES,),
    "vpc_access_connector": (kinds.CONNECTOR,),
    "access_context_manager_access_level*": (kinds.ACCESS_LEVELS,),
    "network_connectivity_regional_endpoint": (kinds.FORWARDING_RULES,),
    "vertex_ai_index_endpoint_*": (kinds.INDEX_ENDPOINTS,),
    "vertex_ai_endpoint_*": (kinds.ENDPOINTS,),
    "access_context_manager_*gress_policy": (kinds.PERIMETERS,),
    "access_context_manager_service_perimeter*": (kinds.PERIMETERS,),
}
"""For the types that have no model. The first pattern that matches decides."""

LEARNED_FROM: dict[str, Kind[Any]] = {
    "compute_router_peer": kinds.ROUTER_STATUS,
    "compute_network_peering": kinds.PEERING_ROUTES,
    "compute_network_peering_routes_config": kinds.PEERING_ROUTES,
}
"""Changing one of these changes routes that only the running network can tell."""


@cache
def affected_by(type_name: str) -> tuple[Kind[Any], ...]:
    if "_iam_" in type_name:
        return ()
    matching = (each for glob, each in AFFECTS.items() if fnmatchcase(type_name, glob))
    return next(matching, ())
