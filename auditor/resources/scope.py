from fnmatch import fnmatchcase

from msgspec import Struct

from auditor.resources.names import leaf


class Scope(Struct, frozen=True, omit_defaults=True):
    """What the user asked to have audited."""

    container: str = ""
    """`organizations/N` or `folders/N`."""
    projects: tuple[str, ...] = ()
    endpoint: str = ""
    regions: tuple[str, ...] = ()
    networks: tuple[str, ...] = ()
    dns_projects: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    services: tuple[str, ...] = ()
    """The Cloud Run services that --service-yaml gave."""

    def excludes(self, project: str) -> bool:
        return any(fnmatchcase(project, pattern) for pattern in self.exclude)

    def covers_region(self, region: str) -> bool:
        return not self.regions or region in self.regions

    def __str__(self) -> str:
        projects = [f"projects/{project}" for project in self.projects]
        return (
            self.container
            or self.endpoint
            or ", ".join(projects or (f"service {leaf(each)}" for each in self.services))
        )
