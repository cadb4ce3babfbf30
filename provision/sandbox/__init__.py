"""A stateful stand-in for Google's APIs. It shares no code with the models, so it can disagree with them."""

from provision.sandbox.builder import Estate
from provision.sandbox.cloud import Cloud
from provision.sandbox.gateway import Sandbox
from provision.sandbox.server import serve

__all__ = ["Cloud", "Estate", "Sandbox", "serve"]
