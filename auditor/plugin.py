"""Everything that a check needs to import. These names stay stable between releases."""

from auditor.judging.check import check, finds
from auditor.judging.subjects.clients import ClientNetwork, ClientSubnet, Connection, Landing, ListedEndpoint
from auditor.judging.subjects.dns import ClientHost, PredictionName
from auditor.judging.subjects.endpoints import ServingProject
from auditor.judging.subjects.perimeters import Boundary, Crossing, Member
from auditor.judging.subjects.services import Selector
from auditor.network.client import Client, Site
from auditor.network.endpoints import Endpoint, Exposure
from auditor.network.estate import Estate
from auditor.network.psc import VertexRule
from auditor.network.services import Service
from auditor.network.subject import Subject, Unseen
from auditor.policy import Policy
from auditor.resources import kinds
from auditor.resources.kind import Kind, Per
from auditor.resources.shape import Shape
from auditor.verdict import Severity, Status, Verdict, failed, passed, unknown, worst
from auditor.wording import command

__all__ = [
    "Boundary",
    "Client",
    "ClientHost",
    "ClientNetwork",
    "ClientSubnet",
    "Connection",
    "Crossing",
    "Endpoint",
    "Estate",
    "Exposure",
    "Kind",
    "Landing",
    "ListedEndpoint",
    "Member",
    "Per",
    "Policy",
    "PredictionName",
    "Selector",
    "Service",
    "ServingProject",
    "Severity",
    "Shape",
    "Site",
    "Status",
    "Subject",
    "Unseen",
    "Verdict",
    "VertexRule",
    "check",
    "command",
    "failed",
    "finds",
    "kinds",
    "passed",
    "unknown",
    "worst",
]
