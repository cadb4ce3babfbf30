"""The kinds of resource that an audit reads. This table drives reading, coverage and `permissions`."""

from dataclasses import replace

from auditor.resources import compute, connectivity, dns, firewall, hierarchy, perimeter, run, vertex
from auditor.resources.apis import (
    access_kind,
    compute_kind,
    dns_kind,
    hierarchy_kind,
    named_kind,
    only_when,
    optional,
    vertex_kind,
)
from auditor.resources.kind import Kind, Per
from auditor.resources.names import COMPUTE_URL

FOLDERS = hierarchy_kind(
    "folders", hierarchy.Folder, "/v3/folders?parent={scope}&pageSize=1000", "folders.list", Per.CONTAINER, "folders"
)
PROJECTS = hierarchy_kind(
    "projects",
    hierarchy.Project,
    "/v3/projects?parent={scope}&pageSize=1000",
    "projects.list",
    Per.CONTAINER,
    "projects",
)
PROJECT = hierarchy_kind("project", hierarchy.Project, "/v3/{scope}", "projects.get", Per.REFERENCED_PROJECT)
ANCESTRY = replace(
    hierarchy_kind("ancestry", hierarchy.Ancestry, "/v1/{scope}:getAncestry", "projects.get", Per.LINEAGE),
    method="POST",
)

LOCATIONS = optional(vertex_kind("locations", vertex.Location, "locations.list", Per.SEARCHED_PROJECT))
ENDPOINTS = optional(vertex_kind("endpoints", vertex.VertexEndpoint, "endpoints.list", Per.LOCATION))
INDEX_ENDPOINTS = optional(vertex_kind("index-endpoints", vertex.VertexEndpoint, "indexEndpoints.list", Per.LOCATION))
ENDPOINT = vertex_kind("endpoint", vertex.VertexEndpoint, "endpoints.get", Per.ENDPOINT)
INDEX_ENDPOINT = vertex_kind("index-endpoint", vertex.VertexEndpoint, "indexEndpoints.get", Per.INDEX_ENDPOINT)
MODEL = only_when("the policy has `vertex.images`", vertex_kind("model", vertex.Model, "models.get", Per.MODEL))

FORWARDING_RULES = optional(
    compute_kind(
        "forwarding-rules",
        compute.ForwardingRule,
        "{scope}/aggregated/forwardingRules",
        "forwardingRules.list",
        Per.CONSUMER_PROJECT,
    )
)
ADDRESSES = optional(compute_kind("addresses", compute.Address, "{scope}/aggregated/addresses", "addresses.list"))
NETWORKS = optional(
    compute_kind("networks", compute.Network, "{scope}/global/networks", "networks.list", Per.NETWORK_OWNER)
)
SHARED_VPC_HOST = optional(
    compute_kind("shared-vpc-host", compute.HostProject, "{scope}/getXpnHost", "projects.get", Per.SERVICE_PROJECT)
)
SUBNETS = compute_kind(
    "subnets", compute.Subnet, "{scope}/aggregated/subnetworks", "subnetworks.list", Per.CLIENT_PROJECT
)
ROUTES = compute_kind("routes", compute.Route, "{scope}/global/routes", "routes.list", Per.CLIENT_PROJECT)
ROUTERS = compute_kind("routers", compute.Router, "{scope}/aggregated/routers", "routers.list", Per.CLIENT_PROJECT)
ROUTER_STATUS = compute_kind("router-status", compute.RouterStatus, "{scope}/getRouterStatus", "routers.get")
PEERING_ROUTES = compute_kind(
    "peering-routes",
    compute.Route,
    "projects/{projects}/global/networks/{networks}/listPeeringRoutes"
    "?peeringName={peerings}&region={regions}&direction=INCOMING",
    "networks.listPeeringRoutes",
)
POLICY_BASED_ROUTES = Kind(
    "policy-based-routes",
    compute.PolicyBasedRoute,
    "networkconnectivity",
    "/v1/{scope}/locations/global/policyBasedRoutes",
    "networkconnectivity.policyBasedRoutes.list",
    "roles/compute.networkViewer",
    "policyBasedRoutes",
    Per.CLIENT_PROJECT,
    optional_api=True,
)
FIREWALLS = compute_kind(
    "effective-firewalls",
    firewall.EffectiveFirewalls,
    "projects/{projects}/regions/{regions}/firewallPolicies/getEffectiveFirewalls"
    f"?network={COMPUTE_URL}projects/{{projects}}/global/networks/{{networks}}",
    "networks.getRegionEffectiveFirewalls",
    Per.SITE,
)
ENDPOINT_GROUPS = optional(
    compute_kind(
        "network-endpoint-groups",
        compute.EndpointGroup,
        "{scope}/aggregated/networkEndpointGroups",
        "networkEndpointGroups.list",
        Per.FRONTEND_PROJECT,
    )
)
BACKEND_SERVICES = only_when(
    "a network endpoint group leads to an endpoint or a selected service",
    compute_kind(
        "backend-services",
        compute.BackendService,
        "{scope}/aggregated/backendServices",
        "backendServices.list",
        Per.BALANCER_PROJECT,
    ),
)

_ACROSS_NETWORKS = "a client relies on a rule in another network"
SPOKES = Kind(
    "spokes",
    connectivity.Spoke,
    "networkconnectivity",
    "/v1/{scope}/locations/global/spokes",
    "networkconnectivity.spokes.list",
    "roles/networkconnectivity.hubViewer",
    "spokes",
    optional_api=True,
    only_when=_ACROSS_NETWORKS,
)
HUB = only_when(
    _ACROSS_NETWORKS,
    named_kind("hub", connectivity.Hub, "networkconnectivity.hubs.get", "networkconnectivity.hubViewer"),
)

SERVICES = Kind(
    "run-services",
    run.RunService,
    "run",
    "/v1/{scope}/locations/-/services",
    "run.services.list",
    "roles/run.viewer",
    "items",
    Per.RUN_PROJECT,
    page_parameter="continue",
    optional_api=True,
    only_when="the policy has `run.services`",
)
SERVICE = named_kind("run-service", run.RunService, "run.services.get", "run.viewer")
"""Holds what --service-yaml gave. No check needs it read."""
CONNECTOR = only_when(
    "a selected service uses a connector",
    named_kind("vpc-connector", run.Connector, "vpcaccess.connectors.get", "vpcaccess.viewer", Per.CONNECTOR),
)
METRIC = Kind(
    "metric",
    run.Metric,
    "monitoring",
    "/v3/{scope}",
    "monitoring.metricDescriptors.get",
    "roles/monitoring.viewer",
    per=Per.METRIC,
    only_when="a selected service has a `token_metric`",
)

ZONES = optional(dns_kind("dns-zones", dns.ManagedZone, "managedZones", "managedZones", Per.DNS_PROJECT))
RECORDS = dns_kind("dns-records", dns.RecordSet, "rrsets", "resourceRecordSets", Per.ZONE)
SERVER_POLICIES = optional(dns_kind("dns-server-policies", dns.ServerPolicy, "policies", "policies", Per.DNS_PROJECT))
RESPONSE_POLICIES = optional(
    dns_kind("dns-response-policies", dns.ResponsePolicy, "responsePolicies", "responsePolicies", Per.DNS_PROJECT)
)
RESPONSE_RULES = dns_kind("dns-response-rules", dns.ResponseRule, "rules", "responsePolicyRules", Per.RESPONSE_POLICY)

ACCESS_POLICIES = access_kind(
    "access-policies",
    perimeter.AccessPolicy,
    "/v1/accessPolicies?parent={scope}",
    "policies",
    "accessPolicies",
    Per.ORGANIZATION,
)
PERIMETERS = access_kind(
    "perimeters",
    perimeter.Perimeter,
    "/v1/{scope}/servicePerimeters",
    "servicePerimeters",
    "servicePerimeters",
    Per.ACCESS_POLICY,
)
ACCESS_LEVELS = only_when(
    "a perimeter refers to an access level",
    access_kind(
        "access-levels",
        perimeter.AccessLevel,
        "/v1/{scope}/accessLevels",
        "accessLevels",
        "accessLevels",
        Per.LEVEL_POLICY,
    ),
)

BINDING = (ZONES, RESPONSE_POLICIES, SERVER_POLICIES)
"""The kinds that can bind to a network from any project."""
SINGLES = {ENDPOINTS: ENDPOINT, INDEX_ENDPOINTS: INDEX_ENDPOINT}
"""For each list of endpoints, the kind that reads one of them."""

# The kinds that each model draws on.
FOR_ENDPOINTS = (FOLDERS, PROJECTS, PROJECT, LOCATIONS, ENDPOINTS, INDEX_ENDPOINTS, ENDPOINT, INDEX_ENDPOINT)
FOR_RULES = (*FOR_ENDPOINTS, FORWARDING_RULES)
FOR_CLIENTS = (*FOR_RULES, NETWORKS, SHARED_VPC_HOST, SUBNETS, SERVICES, CONNECTOR)
FOR_SERVICES = (FOLDERS, PROJECTS, PROJECT, SERVICES)
FOR_HUBS = (SPOKES, HUB)
FOR_FRONTENDS = (ENDPOINT_GROUPS, BACKEND_SERVICES)
FOR_DNS = (ZONES, RECORDS, SERVER_POLICIES, RESPONSE_POLICIES, RESPONSE_RULES)
FOR_ROUTES = (ROUTES, ROUTERS, ROUTER_STATUS, PEERING_ROUTES, POLICY_BASED_ROUTES)
FOR_PERIMETERS = (ANCESTRY, ACCESS_POLICIES, PERIMETERS)
