"""How each of Google's APIs spells its paths, permissions and roles, so that a kind need not repeat that."""

from dataclasses import replace

from auditor.resources.kind import Kind, Per, T


def hierarchy_kind(name: str, shape: type[T], path: str, permission: str, per: Per, items: str = "") -> Kind[T]:
    permission = f"resourcemanager.{permission}"
    return Kind(name, shape, "cloudresourcemanager", path, permission, "roles/browser", items, per)


def compute_kind(name: str, shape: type[T], path: str, permission: str, per: Per = Per.DEMAND) -> Kind[T]:
    items = "items" if ".list" in permission else ""
    path, permission = f"/compute/v1/{path}", f"compute.{permission}"
    return Kind(name, shape, "compute", path, permission, "roles/compute.networkViewer", items, per)


def dns_kind(name: str, shape: type[T], path: str, collection: str, per: Per) -> Kind[T]:
    items = "rrsets" if path == "rrsets" else collection
    return Kind(
        name, shape, "dns", f"/dns/v1/{{scope}}/{path}", f"dns.{collection}.list", "roles/dns.reader", items, per
    )


def vertex_kind(name: str, shape: type[T], permission: str, per: Per) -> Kind[T]:
    collection, verb = permission.split(".")
    path, items = (f"/v1/{{scope}}/{collection}", collection) if verb == "list" else ("/v1/{scope}", "")
    return Kind(name, shape, "aiplatform", path, f"aiplatform.{permission}", "roles/aiplatform.viewer", items, per)


def access_kind(name: str, shape: type[T], path: str, collection: str, items: str, per: Per) -> Kind[T]:
    service = "accesscontextmanager"
    return Kind(name, shape, service, path, f"{service}.{collection}.list", f"roles/{service}.policyReader", items, per)


def optional(kind: Kind[T]) -> Kind[T]:
    return replace(kind, optional_api=True)


def only_when(condition: str, kind: Kind[T]) -> Kind[T]:
    return replace(kind, only_when=condition)


def named_kind(name: str, shape: type[T], permission: str, role: str, per: Per = Per.DEMAND) -> Kind[T]:
    """One resource, read by its name."""
    return Kind(name, shape, permission.partition(".")[0], "/v1/{scope}", permission, f"roles/{role}", per=per)
