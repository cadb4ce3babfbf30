"""Access Context Manager's shapes. They follow the REST API, since the SDK's messages lack newer fields."""

from typing import Any

from auditor.resources.shape import Shape


class AccessPolicy(Shape, frozen=True):
    name: str
    scopes: tuple[str, ...] = ()


class AccessibleServices(Shape, frozen=True):
    enable_restriction: bool = False
    allowed_services: tuple[str, ...] = ()
    allowed_service_patterns: tuple[dict[str, Any], ...] = ()


class PerimeterConfig(Shape, frozen=True):
    resources: tuple[str, ...] = ()
    restricted_services: tuple[str, ...] = ()
    vpc_accessible_services: AccessibleServices = AccessibleServices()


class Perimeter(Shape, frozen=True):
    name: str
    perimeter_type: str = "PERIMETER_TYPE_REGULAR"
    status: PerimeterConfig = PerimeterConfig()
    spec: PerimeterConfig = PerimeterConfig()
    use_explicit_dry_run_spec: bool = False

    @property
    def is_regular(self) -> bool:
        return self.perimeter_type == "PERIMETER_TYPE_REGULAR"
