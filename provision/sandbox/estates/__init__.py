"""Ready-made, synthetic estates."""

from provision.sandbox.estates.demo import demo
from provision.sandbox.estates.fleet import Fleet
from provision.sandbox.estates.healthy import Healthy

__all__ = ["Fleet", "Healthy", "demo"]
