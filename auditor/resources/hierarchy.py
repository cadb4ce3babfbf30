"""Resource Manager's shapes."""

from auditor.resources.names import leaf
from auditor.resources.shape import Shape


class Folder(Shape, frozen=True):
    name: str
    state: str = "ACTIVE"


class Project(Shape, frozen=True):
    name: str
    project_id: str
    parent: str = ""
    state: str = "ACTIVE"

    @property
    def number(self) -> str:
        return leaf(self.name)


class ResourceId(Shape, frozen=True):
    type: str
    id: str


class Ancestor(Shape, frozen=True):
    resource_id: ResourceId


class Ancestry(Shape, frozen=True):
    ancestor: tuple[Ancestor, ...]

    @property
    def containers(self) -> list[str]:
        """The folders and the organization above the project, nearest first."""
        return [f"{each.resource_id.type}s/{each.resource_id.id}" for each in self.ancestor[1:]]
