"""The APIs that the sandbox serves, by the name of their host."""

from provision.sandbox.apis import compute, compute_writes, dns, dns_writes, hierarchy, listings, storage, vertex

APIS = {
    "accesscontextmanager": listings.access_context,
    "aiplatform": vertex.routes,
    "cloudresourcemanager": hierarchy.routes,
    "compute": compute.routes + compute_writes.routes,
    "dns": dns.routes + dns_writes.routes,
    "monitoring": listings.monitoring,
    "networkconnectivity": listings.connectivity,
    "run": listings.run,
    "storage": storage.routes,
    "vpcaccess": listings.vpc_access,
}
