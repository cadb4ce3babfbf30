"""What a policy file may say."""

from datetime import date
from fnmatch import fnmatchcase
from typing import Annotated

from msgspec import Meta, Struct, field

from auditor.resources import names
from auditor.verdict import Choice, Severity

Text = Annotated[str, Meta(min_length=1)]


class Target(Choice):
    """Where a Google API host name may lead."""

    RESTRICTED_VIP = "restricted-vip"
    PRIVATE_VIP = "private-vip"
    PSC_VPC_SC = "psc-vpc-sc"
    PSC_ALL_APIS = "psc-all-apis"


class Feature(Choice):
    COLAB = "colab"
    WORKBENCH = "workbench"
    DATAPROC = "dataproc"


class Section(Struct, forbid_unknown_fields=True, omit_defaults=True):
    """A part of the policy. Each one normalises its own resource names."""


class DnsPolicy(Section):
    features: tuple[Feature, ...] = ()
    projects: tuple[str, ...] = ()
    ttl: Annotated[int, Meta(ge=0)] = 300

    def __post_init__(self) -> None:
        self.projects = tuple(map(names.project_name, self.projects))


class DeclaredClient(Section):
    network: str
    region: str
    subnet: str = ""
    tags: tuple[str, ...] = ()
    secure_tags: tuple[Annotated[str, Meta(pattern=r"^tagValues/\d+$")], ...] = ()
    service_account: str = ""
    endpoints: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        self.network = names.network_name(self.network)
        self.region = names.region_name(self.region)
        self.subnet = names.leaf(self.subnet).lower()
        self.tags = tuple(tag.lower() for tag in self.tags)
        self.service_account = self.service_account.lower()
        self.endpoints = self.endpoints and tuple(map(names.endpoint_name, self.endpoints))


class PscPolicy(Section):
    approved_projects: tuple[str, ...] | None = None
    links: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.links = {names.rule_name(rule): names.endpoint_name(endpoint) for rule, endpoint in self.links.items()}


class CheckSetting(Section):
    enabled: bool | None = None
    severity: Severity | None = None


class Waiver(Section):
    check: Text
    resource: Text
    owner: Text
    reason: Text
    expires: date
    """The last day on which the waiver holds, in UTC."""


class Policy(Section):
    extends: str = "default"
    api_targets: Annotated[tuple[Target, ...], Meta(min_length=1)] = (Target.RESTRICTED_VIP, Target.PSC_VPC_SC)
    dns: DnsPolicy = field(default_factory=DnsPolicy)
    clients: tuple[DeclaredClient, ...] = ()
    psc: PscPolicy = field(default_factory=PscPolicy)
    checks: dict[str, CheckSetting] = field(default_factory=dict)
    waivers: tuple[Waiver, ...] = ()


def matches(text: str, patterns: tuple[str, ...]) -> bool:
    """Whether any of the glob patterns covers the text, in any letter case."""
    return any(fnmatchcase(text.lower(), pattern.lower()) for pattern in patterns)
