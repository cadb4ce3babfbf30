"""Projects, folders, access policies and perimeters."""

from collections.abc import Iterator

from auditor.resources import kinds
from auditor.resources.names import leaf, part
from auditor.sources.inventory import UNKNOWN_PARENT
from auditor.sources.terraform.model import Item, model
from auditor.sources.terraform.resource import UNKNOWN, Resource, Unknown

PERIMETER = "access_context_manager_service_perimeter"


@model("project", kind=kinds.PROJECT, scope=lambda r: r.name)
def project(r: Resource) -> Iterator[Item]:
    organization = r["org_id"] and f"organizations/{leaf(r['org_id'])}"
    parent = next(iter(r.links("folder_id", "folders")), organization or UNKNOWN_PARENT)
    # A project that is yet to be made has no number. It goes by its ID, here and in any perimeter that refers to it.
    body = {"name": f"projects/{r['number'] or r.label}", "projectId": r.label, "parent": parent}
    yield Item(kinds.PROJECTS, parent, body, r.name)
    yield from (Item(kinds.PROJECT, scope, body) for scope in {r.name, body["name"]})


@model("folder", kind=kinds.FOLDERS, scope=lambda _: "")
def folder(r: Resource) -> Iterator[Item]:
    parent = r.link("parent", "folders")
    yield Item(kinds.FOLDERS, parent, {"name": r.name, "parent": parent}, r.name)


@model("access_context_manager_access_policy", kind=kinds.ACCESS_POLICIES, scope=lambda _: "")
def access_policy(r: Resource) -> Iterator[Item]:
    yield Item(kinds.ACCESS_POLICIES, r["parent"], {"name": r.name}, r.name)


def policy_of(r: Resource) -> str:
    return r.link("parent", "accessPolicies")


@model(PERIMETER, kind=kinds.PERIMETERS, scope=policy_of)
def perimeter(r: Resource) -> Iterator[Item]:
    body = {"name": r.name, **r.fields("perimeter_type", "use_explicit_dry_run_spec")}
    for mode in ("status", "spec"):
        members = r.spelt(f"{mode}.resources", "projects")
        configs = [config | {"resources": None} for config in r.leaves(mode)]
        if any(config.get("resources") is UNKNOWN for config in r.leaves(mode)):
            raise Unknown(r, [mode, "resources"])
        body[mode] = r.rest(configs, mode) | {"resources": members} if configs else None
    yield Item(kinds.PERIMETERS, policy_of(r), body, r.name)


@model(f"{PERIMETER}s", kind=kinds.PERIMETERS, scope=policy_of)
def perimeters(r: Resource) -> Iterator[Item]:
    return (Item(kinds.PERIMETERS, policy_of(r), body, body["name"]) for body in r["service_perimeters"] or ())


def _perimeter(r: Resource) -> str:
    return r.link("perimeter_name", "servicePerimeters")


def _holder(r: Resource) -> str:
    return f"accessPolicies/{part(_perimeter(r), 'accessPolicies')}"


@model(f"{PERIMETER}_resource", f"{PERIMETER}_dry_run_resource", kind=kinds.PERIMETERS, scope=_holder)
def perimeter_member(r: Resource) -> Iterator[Item]:
    field = ("spec" if "dry_run" in r.type else "status", "resources")
    for member in r.spelt("resource", "projects"):
        yield Item(kinds.PERIMETERS, _holder(r), {"name": member}, _perimeter(r), (member,), field)


@model("access_context_manager_access_level", kind=kinds.ACCESS_LEVELS, scope=policy_of)
def access_level(r: Resource) -> Iterator[Item]:
    body = r.fields("name", "basic", "custom")
    yield Item(kinds.ACCESS_LEVELS, policy_of(r), body, body["name"])
