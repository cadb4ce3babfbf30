"""Everything that a check needs to import. These names stay stable between releases."""

from auditor.judging.check import check, finds
from auditor.judging.subjects import (
    ClientHost,
    ClientNetwork,
    ClientSubnet,
    Connection,
    ListedEndpoint,
    Member,
    PredictionName,
)
from auditor.network.client import Client, Site
from auditor.network.endpoints import Endpoint, Exposure
from auditor.network.estate import Estate
from auditor.network.psc import VertexRule
from auditor.network.subject import Subject, Unseen
from auditor.resources import kinds
from auditor.resources.kind import Kind, Per
from auditor.resources.shape import Shape
from auditor.verdict import Severity, Status, Verdict, failed, passed, unknown, worst
from auditor.wording import command

__all__ = [
    "Client",
    "ClientHost",
    "ClientNetwork",
    "ClientSubnet",
    "Connection",
    "Endpoint",
    "Estate",
    "Exposure",
    "Kind",
    "ListedEndpoint",
    "Member",
    "Per",
    "PredictionName",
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
