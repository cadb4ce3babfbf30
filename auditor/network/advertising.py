"""What Cloud Routers tell on-premises networks about the way to an address."""

from collections.abc import Iterable
from typing import NamedTuple

from auditor.network.addresses import within
from auditor.resources.compute import Advertiser, Router


class Advertisement(NamedTuple):
    heard: list[Router]
    """The routers that advertise it."""
    silent: list[Router]
    """The routers with a BGP session that does not."""


def advertisement(routers: Iterable[Router], address: str, *, is_in_subnet: bool = False) -> Advertisement:
    found = Advertisement([], [])
    for router in routers:
        peers = [peer for peer in router.bgp_peers if peer.enable != "FALSE"]
        # A peer's custom list replaces the router's.
        sessions = [peer if peer.advertise_mode == "CUSTOM" else router.bgp for peer in peers]
        if all(_advertises(each, address, is_in_subnet) for each in sessions or [router.bgp]):
            found.heard.append(router)
        elif sessions:
            found.silent.append(router)
    return found


def _advertises(session: Advertiser, address: str, is_in_subnet: bool) -> bool:
    if session.advertise_mode != "CUSTOM":
        return is_in_subnet
    ranges = (each.range for each in session.advertised_ip_ranges)
    return within(address, ranges) or (is_in_subnet and "ALL_SUBNETS" in session.advertised_groups)
