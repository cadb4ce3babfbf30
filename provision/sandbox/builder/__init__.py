"""Builds estates in a few lines. Extra keyword arguments anywhere are API fields, laid over the defaults."""

from provision.sandbox.builder.dns import PRIVATE_VIP, RESTRICTED_VIP
from provision.sandbox.builder.firewall import policy_rule
from provision.sandbox.builder.handle import REGION
from provision.sandbox.builder.hierarchy import Estate

__all__ = ["PRIVATE_VIP", "REGION", "RESTRICTED_VIP", "Estate", "policy_rule"]
