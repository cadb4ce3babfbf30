"""Vertex AI's shapes and locations."""

from typing import Any

from msgspec import field

from auditor.resources.names import Ref
from auditor.resources.shape import Shape

REGIONS = tuple(
    f"{area}{number}"
    for area, numbers in {
        "africa-south": (1,),
        "asia-east": (1, 2),
        "asia-northeast": (1, 2, 3),
        "asia-south": (1, 2),
        "asia-southeast": (1, 2, 3),
        "australia-southeast": (1, 2),
        "europe-central": (2,),
        "europe-north": (1, 2),
        "europe-southwest": (1,),
        "europe-west": (1, 2, 3, 4, 6, 8, 9, 10, 12, 15),
        "me-central": (1, 2),
        "me-west": (1,),
        "northamerica-northeast": (1, 2),
        "southamerica-east": (1,),
        "southamerica-west": (1,),
        "us-central": (1, 2),
        "us-east": (1, 4, 5, 7),
        "us-south": (1,),
        "us-west": (1, 2, 3, 4, 8),
    }.items()
    for number in numbers
)
BEYOND_A_REGION = {"global": "aiplatform", "us": "aiplatform.us.rep", "eu": "aiplatform.eu.rep"}


def vertex_service(location: str) -> str:
    """What comes before `.googleapis.com` in a location's API host."""
    return BEYOND_A_REGION.get(location) or f"{location}-aiplatform"


class Location(Shape, frozen=True):
    location_id: Ref


class Automation(Shape, frozen=True):
    project_id: str = ""
    network: Ref | None = None
    forwarding_rule: Ref | None = None
    state: str = ""
    error_message: str = ""


class PscConfig(Shape, frozen=True):
    enable_private_service_connect: bool = False
    project_allowlist: tuple[str, ...] = ()
    service_attachment: Ref | None = None
    psc_automation_configs: tuple[Automation, ...] = ()


class PrivateEndpoints(Shape, frozen=True):
    service_attachment: Ref | None = None


class Machine(Shape, frozen=True):
    machine_type: str = ""
    accelerator_type: str = "ACCELERATOR_TYPE_UNSPECIFIED"


class Replicas(Shape, frozen=True):
    min_replica_count: int = 0
    machine_spec: Machine = Machine()


class Deployment(Shape, frozen=True):
    """A deployed model or a deployed index."""

    id: str = ""
    private_endpoints: PrivateEndpoints = PrivateEndpoints()
    psc_automation_configs: tuple[Automation, ...] = ()
    model: str = ""
    model_version_id: str = ""
    dedicated_resources: Replicas | None = None
    automatic_resources: Replicas | None = None
    shared_resources: str = ""
    explanation_spec: dict[str, Any] | None = None
    disable_explanations: bool = False

    @property
    def fewest_replicas(self) -> int | None:
        """None where it sets no minimum of its own."""
        if self.dedicated_resources:
            return self.dedicated_resources.min_replica_count
        if self.automatic_resources and self.automatic_resources.min_replica_count:
            return self.automatic_resources.min_replica_count
        return None

    @property
    def model_version(self) -> str:
        """The name of the very version that is deployed, whatever alias it was deployed under."""
        return f"{self.model.partition('@')[0]}@{self.model_version_id}" if self.model_version_id else self.model


class ServingContainer(Shape, frozen=True):
    image_uri: str = ""


class Model(Shape, frozen=True):
    container_spec: ServingContainer = ServingContainer()


class RequestLogging(Shape, frozen=True):
    enabled: bool = False


class Encryption(Shape, frozen=True):
    kms_key_name: str = ""


class VertexEndpoint(Shape, frozen=True):
    """An endpoint or a Vector Search index endpoint."""

    name: Ref
    display_name: str = ""
    network: Ref | None = None
    enable_private_service_connect: bool = False
    private_service_connect_config: PscConfig = PscConfig()
    dedicated_endpoint_enabled: bool = False
    deployed_models: tuple[Deployment, ...] = ()
    deployed_indexes: tuple[Deployment, ...] = ()
    traffic_split: dict[str, int] = field(default_factory=dict)
    encryption_spec: Encryption = Encryption()
    predict_request_response_logging_config: RequestLogging = RequestLogging()

    @property
    def uses_psc(self) -> bool:
        return self.private_service_connect_config.enable_private_service_connect or self.enable_private_service_connect

    @property
    def deployments(self) -> tuple[Deployment, ...]:
        return self.deployed_models + self.deployed_indexes

    @property
    def attachments(self) -> frozenset[str]:
        """The service attachments that it reports now. More than one is ambiguous."""
        deployed = (each.private_endpoints.service_attachment for each in self.deployments)
        return frozenset(filter(None, (self.private_service_connect_config.service_attachment, *deployed)))

    @property
    def automations(self) -> list[Automation]:
        deployed = (automation for each in self.deployments for automation in each.psc_automation_configs)
        return [*self.private_service_connect_config.psc_automation_configs, *deployed]
