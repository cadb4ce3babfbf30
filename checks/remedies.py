"""Commands that several checks recommend."""

from auditor.network.services import UNPLACED
from auditor.plugin import Estate, Service, command
from auditor.policy import Policy
from auditor.resources.names import leaf, project_of, short


def provision(estate: Estate, network: str = "") -> str:
    """The `provision` command for the audited scope; with `network`, one that may repair its DNS."""
    scope = estate.snapshot.scope
    collection, _, number = scope.container.partition("/")
    words = [f"--{collection.removesuffix('s')}", number] if number else []
    words += ["--endpoint", scope.endpoint] if scope.endpoint else []
    words += [word for project in scope.projects for word in ("--project", project)]
    if network and collection != "organizations":
        searched = scope.dns_projects or (() if estate.policy.dns.projects else (project_of(network),))
        words += [word for project in searched for word in ("--dns-project", project)]
    words += ["--network", short(network)] if network else []
    words += ["--policy", "SAME_POLICY"] if estate.policy != Policy() else []
    return command("privatepath provision", *words)


def gcloud(action: str, resource: str, /, **flags: str | int | bool | None) -> str:
    """A gcloud command that acts on a resource, in the resource's own project."""
    return command(f"gcloud {action}", leaf(resource), project=project_of(resource), **flags)


def update_service(service: Service, **flags: str | int | bool) -> str:
    place = {"project": service.project, "region": service.region}
    known = {flag: value for flag, value in place.items() if value != UNPLACED}
    return command("gcloud run services update", leaf(service.name), **known, **flags)
