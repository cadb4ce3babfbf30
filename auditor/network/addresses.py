"""IP ranges, and the ones that Google's APIs live in."""

from collections.abc import Iterable
from functools import lru_cache
from ipaddress import IPv4Address, ip_network
from typing import Generic, NamedTuple, TypeVar

from auditor.policy import Target

T = TypeVar("T")
IPV4 = 1 << 128
"""Added to every IPv4 address, so that the two families never overlap."""
EVERYWHERE = "0.0.0.0/0"


class Span(NamedTuple):
    first: int
    last: int

    def holds(self, other: "Span") -> bool:
        return self.first <= other.first and other.last <= self.last

    def meets(self, other: "Span") -> bool:
        return self.first <= other.last and other.first <= self.last

    @property
    def host_bits(self) -> int:
        return (self.last - self.first).bit_length()


@lru_cache(maxsize=2**16)
def span(cidr_or_address: str) -> Span:
    network = ip_network(cidr_or_address, strict=False)
    first = int(network.network_address) + (IPV4 if network.version == 4 else 0)
    return Span(first, first + network.num_addresses - 1)


def ipv4(point: int) -> str:
    return str(IPv4Address(point - IPV4))


def within(address: str, ranges: Iterable[str]) -> bool:
    inner = span(address)
    return any(span(cidr).holds(inner) for cidr in ranges)


def edges(ranges: Iterable[str], whole: str = EVERYWHERE) -> list[str]:
    """One IPv4 address from each stretch into which the ranges cut `whole`."""
    first, last = span(whole)
    points = {point for cidr in ranges for point in (span(cidr).first, span(cidr).last + 1)}
    return [ipv4(point) for point in sorted({first, *points}) if first <= point <= last]


class RangeIndex(Generic[T]):
    """Finds the values whose range holds an address, in a time that does not grow with their number."""

    def __init__(self, entries: Iterable[tuple[str, T]]) -> None:
        self._values: dict[Span, list[T]] = {}
        for cidr, value in entries:
            self._values.setdefault(span(cidr), []).append(value)
        self._sizes = tuple(dict.fromkeys(whole.last - whole.first for whole in self._values))

    def holding(self, address: str) -> list[T]:
        point = span(address).first
        blocks = (Span(point & ~size, point | size) for size in self._sizes)
        return [value for block in blocks for value in self._values.get(block, ())]


class Vip(NamedTuple):
    target: Target
    label: str
    cidr: str
    ipv6: str
    addresses: frozenset[str]


def _vip(target: Target, label: str, first: int, ipv6: str) -> Vip:
    addresses = frozenset(f"199.36.153.{last}" for last in range(first, first + 4))
    return Vip(target, label, f"199.36.153.{first}/30", ipv6, addresses)


RESTRICTED = _vip(Target.RESTRICTED_VIP, "the restricted VIP", 4, "2600:2d00:2:1000::/56")
PRIVATE = _vip(Target.PRIVATE_VIP, "the private VIP", 8, "2600:2d00:2:2000::/56")
VIPS = (RESTRICTED, PRIVATE)
VIP_ADDRESSES = RESTRICTED.addresses | PRIVATE.addresses

GOOGLE_ONLY = (RESTRICTED.cidr, PRIVATE.cidr, "34.126.0.0/18", "35.190.247.13/32")
"""Public-looking ranges that never leave Google: the VIPs, direct connectivity and Windows activation."""
NOT_ROUTED = (
    "0.0.0.0/8",
    "10.0.0.0/8",
    "100.64.0.0/10",
    "127.0.0.0/8",
    "169.254.0.0/16",
    "172.16.0.0/12",
    "192.168.0.0/16",
    "224.0.0.0/3",
)
PUBLIC_APIS = (
    "64.233.160.0/19",
    "74.125.0.0/16",
    "108.177.0.0/17",
    "142.250.0.0/15",
    "172.217.0.0/16",
    "172.253.0.0/16",
    "173.194.0.0/16",
    "192.178.0.0/15",
    "209.85.128.0/17",
    "216.58.192.0/19",
    "216.239.32.0/19",
)
"""Where public DNS usually puts Google's API hosts. Google does not promise this list."""


def as_ranges(addresses: Iterable[str]) -> list[str]:
    """The addresses, with each whole VIP written as its range."""
    rest = set(addresses)
    whole = [vip for vip in VIPS if vip.addresses <= rest]
    return sorted([vip.cidr for vip in whole] + list(rest.difference(*(vip.addresses for vip in whole))))
