"""How a kind of resource is described, so that it can be read."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Generic, TypeVar

from auditor.resources.gaps import Gap, Reason

T = TypeVar("T")


class Per(Enum):
    """Which scopes a kind is read for before the checks run. Any other scope is read when a check asks for it."""

    DEMAND = auto()
    CONTAINER = auto()
    REFERENCED_PROJECT = auto()
    LINEAGE = auto()
    PROJECT = auto()
    """Each project in scope."""
    SEARCHED_PROJECT = auto()
    LOCATION = auto()
    ENDPOINT = auto()
    INDEX_ENDPOINT = auto()
    CONSUMER_PROJECT = auto()
    NETWORK_OWNER = auto()
    SERVICE_PROJECT = auto()
    CLIENT_PROJECT = auto()
    """Each project that owns a client's network."""
    SITE = auto()
    DNS_PROJECT = auto()
    ZONE = auto()
    RESPONSE_POLICY = auto()
    ORGANIZATION = auto()
    ACCESS_POLICY = auto()
    LEVEL_POLICY = auto()
    """Each access policy that holds a level which some perimeter refers to."""
    MODEL = auto()
    RUN_PROJECT = auto()
    """Each project in scope, once the policy selects Cloud Run services."""
    CONNECTOR = auto()
    METRIC = auto()
    FRONTEND_PROJECT = auto()
    """Each project that could put a load balancer in front of an endpoint or a selected service."""
    BALANCER_PROJECT = auto()
    """Each of those that was seen to have a network endpoint group for one."""


@dataclass(frozen=True, eq=False)
class Kind(Generic[T]):
    name: str
    shape: type[T]
    service: str
    path: str
    """A template over `{scope}`, and over the ID after each collection in the scope, such as `{projects}`."""
    permission: str
    role: str
    """A predefined role that holds the permission."""
    items: str = ""
    """The reply's list field. Without one, the reply is the single item."""
    per: Per = Per.DEMAND
    method: str = "GET"
    page_parameter: str = "pageToken"
    optional_api: bool = False
    """Whether a project that has this API turned off simply has none of these."""
    only_when: str = ""
    """What calls for a kind that most audits never read, and so need no permission for."""

    def gap(self, scope: str, reason: Reason, cause: str) -> Gap:
        return Gap(self.name, str(scope), reason, cause)  # a Ref cannot be encoded


Read = tuple[Kind[T], str]
"""A kind, and the scope to read it in."""
