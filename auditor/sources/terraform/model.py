"""The table of Terraform types that we can turn into REST resources."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from auditor.resources.kind import Kind
from auditor.resources.names import COMPUTE_URL
from auditor.resources.snapshot import Json
from auditor.sources.terraform.resource import Resource


class Item(NamedTuple):
    kind: Kind[Any]
    scope: str
    body: Json
    """A field that is None is unset."""
    name: str = ""
    """As findings spell it."""
    within: tuple[str, ...] = ()
    """What findings name once it is gone, such as its network."""
    field: tuple[str, ...] = ()
    """For a part of the resource `name`, such as a router's NAT: the list that holds it."""
    lasts: bool = False
    """Whether it outlives the Terraform resource."""


Convert = Callable[[Resource], Iterable[Item]]


class Model(NamedTuple):
    convert: Convert
    kind: Kind[Any]
    scope: Callable[[Resource], str]
    """With `kind`, the reads that are incomplete while something about the resource is unknown."""
    matters: Callable[[Resource], bool]
    """False if no verdict can hang on the resource, whatever its unknown values turn out to be."""


MODELS: dict[str, Model] = {}


def model(
    *types: str,
    kind: Kind[Any],
    scope: Callable[[Resource], str] = lambda resource: resource.home,
    matters: Callable[[Resource], bool] = lambda _: True,
) -> Callable[[Convert], Convert]:
    def register(convert: Convert) -> Convert:
        MODELS.update(dict.fromkeys(types, Model(convert, kind, scope, matters)))
        return convert

    return register


def compute_item(kind: Kind[Any], resource: Resource, collection: str, body: Json, *within: str) -> Item:
    name = resource.named(collection, resource.label)
    return Item(kind, resource.home, {"name": resource.label, "selfLink": COMPUTE_URL + name, **body}, name, within)
