"""The effective firewall's decision on an outgoing packet."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from msgspec import Struct

from auditor.network.addresses import EVERYWHERE, RangeIndex, edges, span
from auditor.network.identity import Identity, Targets
from auditor.resources.firewall import EffectiveFirewalls, FirewallPolicy, PolicyPorts, PolicyRule, VpcPorts, VpcRule
from auditor.resources.names import home

ALLOW, DENY, NEXT = "allow", "deny", "goto_next"
BEFORE_CLASSIC, AFTER_CLASSIC = "BEFORE_CLASSIC_FIREWALL", "AFTER_CLASSIC_FIREWALL"
FIRST_POLICIES = ("HIERARCHY", "SYSTEM", "SYSTEM_GLOBAL", "SYSTEM_REGIONAL")
NETWORK_POLICIES = ("NETWORK", "NETWORK_REGIONAL")
PROTOCOLS = {"1": "icmp", "6": "tcp", "17": "udp", "50": "esp", "51": "ah", "94": "ipip", "132": "sctp"}
ALL_PORTS = range(65536)
ANYONE = "*"


class Packet(NamedTuple):
    address: str
    port: int
    protocol: str = "tcp"
    to_internet: bool = False


class Sender(NamedTuple):
    identity: Identity
    source: str = ""
    """The range that it sends from, if known."""


class Rule(Struct, frozen=True):
    resource: str
    name: str
    action: str
    priority: int
    destinations: tuple[str, ...] = (EVERYWHERE,)
    services: tuple[tuple[str, range], ...] = (("all", ALL_PORTS),)
    sources: tuple[str, ...] = ()
    targets: Targets = Targets()
    context: str = ""
    opaque: str = ""
    """What else it matches on that cannot be decided here, such as domain names."""
    misplaced: str = ""
    """Why it is not known whether it takes part, or where in the order."""
    policy: FirewallPolicy | None = None

    def doubt(self, packet: Packet, sender: Sender, in_range: bool) -> str | None:
        """None if the rule does not match, an empty string if it does, and otherwise what that depends on."""
        if not any(protocol in ("all", packet.protocol) and packet.port in ports for protocol, ports in self.services):
            return None
        if not self.targets.cover(sender.identity):
            return None
        if self.context == ("NON_INTERNET" if packet.to_internet else "INTERNET"):
            return None
        if self.sources and sender.source and not any(span(each).meets(span(sender.source)) for each in self.sources):
            return None
        if self.sources and not any(span(each).holds(span(sender.source or EVERYWHERE)) for each in self.sources):
            return "the source address"
        if self.context not in ("", "UNSPECIFIED", "INTERNET", "NON_INTERNET"):
            return f"the network context {self.context}"
        return self.misplaced or ("" if in_range else self.opaque)


class Decision(Struct, frozen=True):
    possible: tuple[Rule, ...]
    """Each rule that might decide, in order."""
    doubts: tuple[tuple[Rule, str], ...] = ()

    @property
    def allows(self) -> bool:
        return all(rule.action == ALLOW for rule in self.possible)

    @property
    def denies(self) -> bool:
        return all(rule.action == DENY for rule in self.possible)

    @property
    def rule(self) -> Rule:
        return self.possible[-1]


class Firewall:
    def __init__(self, reply: EffectiveFirewalls, network: str, enforcement_order: str) -> None:
        implied = Rule(network, "default (implied allow)", ALLOW, 65535, (EVERYWHERE, "::/0"))
        layers = [*_layers(reply, network, enforcement_order), [implied]]
        self.rules = [rule for layer in layers for rule in layer]
        self._layer_of = [number for number, layer in enumerate(layers) for _ in layer]
        self._opaque = [place for place, rule in enumerate(self.rules) if rule.opaque]
        by_target: dict[str, list[tuple[str, int]]] = defaultdict(list)
        for place, rule in enumerate(self.rules):
            for target in rule.targets.names or [ANYONE]:
                by_target[target] += ((cidr, place) for cidr in rule.destinations)
        self._by_target = {target: RangeIndex(entries) for target, entries in by_target.items()}
        self._decided: dict[tuple[Packet, Sender], Decision] = {}
        self._uses_sources = any(rule.sources for rule in self.rules)

    def decide(self, packet: Packet, sender: Sender) -> Decision:
        key = packet, sender if self._uses_sources else Sender(sender.identity)
        if key not in self._decided:
            self._decided[key] = self._from_each_source(*key)
        return self._decided[key]

    def _from_each_source(self, packet: Packet, sender: Sender) -> Decision:
        """Rules that each cover part of the sender's range may between them leave nothing to a later one."""
        whole = self._walk(packet, sender)
        cuts = [cidr for rule, _ in whole.doubts for cidr in rule.sources]
        if not cuts or not sender.source:
            return whole
        parts = (self._walk(packet, Sender(sender.identity, source)) for source in edges(cuts, sender.source))
        met = {id(rule) for part in parts for rule in part.possible}
        return Decision(tuple(rule for rule in whole.possible if id(rule) in met), whole.doubts)

    def _walk(self, packet: Packet, sender: Sender) -> Decision:
        possible, doubts = [], []
        indexes = filter(None, map(self._by_target.get, (ANYONE, *sender.identity.names)))
        in_range = {place for index in indexes for place in index.holding(packet.address)}
        skipped = -1
        escapable = -1  # the layer that a goto_next may already have left
        for place in sorted(in_range.union(self._opaque)):
            rule, layer = self.rules[place], self._layer_of[place]
            doubt = None if layer == skipped else rule.doubt(packet, sender, place in in_range)
            if doubt is None:
                continue
            if rule.action != NEXT:
                possible.append(rule)
            if doubt:
                doubts.append((rule, doubt))
                if rule.action == NEXT:
                    escapable = layer
            elif rule.action == NEXT or escapable == layer:
                skipped = layer
            else:
                break
        return Decision(tuple(possible), tuple(doubts))

    def rules_about(self, address: str) -> Iterator[Rule]:
        return (self.rules[place] for place in sorted({*self._by_address.holding(address), *self._opaque}))

    @cached_property
    def _by_address(self) -> RangeIndex[int]:
        return RangeIndex((cidr, place) for place, rule in enumerate(self.rules) for cidr in rule.destinations)


def _layers(reply: EffectiveFirewalls, network: str, order: str) -> list[list[Rule]]:
    def policies(*types: str, misplaced: str = "") -> list[list[Rule]]:
        # Hierarchical policies have no priority; the sort is stable, so the reply's top-down order stands.
        chosen = sorted(
            (policy for policy in reply.policies if policy.type in types),
            key=lambda policy: (types.index(policy.type), policy.priority if policy.type != "HIERARCHY" else 0),
        )
        return [_in_order(_policy_rules(policy, network, misplaced)) for policy in chosen]

    strange = sorted({policy.type for policy in reply.policies} - {*FIRST_POLICIES, *NETWORK_POLICIES})
    first = [*policies(*strange, misplaced="a policy type that is new to us"), *policies(*FIRST_POLICIES)]
    classic = _in_order(_vpc_rule(rule, network) for rule in reply.firewalls if _is_active_egress(rule))
    if order == BEFORE_CLASSIC:
        return [*first, *policies(*NETWORK_POLICIES), classic]
    if order != AFTER_CLASSIC:
        first += policies(*NETWORK_POLICIES, misplaced=f"the enforcement order {order}")
    return [*first, classic, *policies(*NETWORK_POLICIES)]


def _in_order(rules: Iterable[Rule]) -> list[Rule]:
    return sorted(rules, key=lambda rule: (rule.priority, rule.action != DENY, rule.name))


def _is_active_egress(rule: VpcRule | PolicyRule) -> bool:
    return rule.direction != "INGRESS" and not rule.disabled


def _novelty(rule: VpcRule | PolicyRule) -> str:
    """A value in the rule whose meaning we do not know."""
    values = [("direction", rule.direction, ["EGRESS"])]
    if isinstance(rule, PolicyRule):
        values.append(("target type", rule.target_type, ["INSTANCES"]))
        values += (("tag state", tag.state, ["EFFECTIVE", "INEFFECTIVE"]) for tag in rule.target_secure_tags)
    return next((f"the {field} {value}" for field, value, known in values if value not in known), "")


def _vpc_rule(rule: VpcRule, network: str) -> Rule:
    action = ALLOW if rule.allowed else "neither allow nor deny"
    return Rule(
        f"{home(network)}/global/firewalls/{rule.name}",
        f"rule {rule.name}",
        DENY if rule.denied else action,
        rule.priority,
        destinations=rule.destination_ranges or (EVERYWHERE,),
        services=_services(rule.denied or rule.allowed),
        sources=rule.source_ranges,
        targets=Targets(tags=rule.target_tags, service_accounts=rule.target_service_accounts),
        misplaced=_novelty(rule),
    )


def _policy_rules(policy: FirewallPolicy, network: str, misplaced: str) -> Iterator[Rule]:
    label = f"{policy.short_name} ({policy.name})" if policy.short_name not in ("", policy.name) else policy.name
    for rule in policy.rules:
        match = rule.match
        tags = tuple(tag.name for tag in rule.target_secure_tags if tag.state != "INEFFECTIVE")
        applies = rule.target_type != "INTERNAL_MANAGED_LB" and network in (rule.target_resources or [network])
        if not _is_active_egress(rule) or not applies or (rule.target_secure_tags and not tags):
            continue
        matchers = {
            "domain names": match.dest_fqdns,
            "address groups": match.dest_address_groups,
            "geography": match.dest_region_codes,
            "threat lists": match.dest_threat_intelligences,
        }
        opaque = " and ".join(name for name, values in matchers.items() if values)
        yield Rule(
            f"firewallPolicies/{policy.name}/rules/{rule.priority}",
            f"rule {rule.priority} of policy {label}",
            rule.action,
            rule.priority,
            match.dest_ip_ranges,
            _services(match.layer4_configs),
            match.src_ip_ranges,
            Targets(secure_tags=tags, service_accounts=rule.target_service_accounts),
            match.dest_network_context or match.dest_network_type,
            opaque or ("" if match.dest_ip_ranges else "a destination that is not an address range"),
            misplaced or _novelty(rule),
            policy,
        )


def _services(configs: Sequence[VpcPorts | PolicyPorts]) -> tuple[tuple[str, range], ...]:
    services = []
    for config in configs or [VpcPorts("all")]:
        protocol = PROTOCOLS.get(config.protocol, config.protocol.lower())
        bounds = (ports.partition("-") for ports in config.ports)
        ranges = [range(int(first), int(last or first) + 1) for first, _, last in bounds]
        services += [(protocol, ports) for ports in ranges or [ALL_PORTS]]
    return tuple(services)
