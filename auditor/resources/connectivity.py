"""Network Connectivity Center's shapes."""

from auditor.resources.names import Ref
from auditor.resources.shape import Shape


class LinkedNetwork(Shape, frozen=True):
    uri: Ref
    include_export_ranges: tuple[str, ...] = ()
    exclude_export_ranges: tuple[str, ...] = ()


class Spoke(Shape, frozen=True):
    name: Ref
    hub: Ref
    group: str = ""
    state: str = ""
    linked_vpc_network: LinkedNetwork | None = None


class Hub(Shape, frozen=True):
    export_psc: bool = False
    preset_topology: str = "MESH"
