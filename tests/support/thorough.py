"""PRIVATEPATH_THOROUGH=1 runs the oracles at full size, which takes minutes."""

import os

THOROUGH = bool(os.environ.get("PRIVATEPATH_THOROUGH"))
