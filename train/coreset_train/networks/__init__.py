"""Networks that treat robots and slots as sets: no weight's shape depends on how many there are.

Each maps a batch of observations and their layout to the policy's output and a value.
"""

from coreset_train.networks.allocation import AllocationNetwork
from coreset_train.networks.coverage import CoverageNetwork
from coreset_train.networks.parts import Network

NETWORKS: dict[str, type[Network]] = {
    "coverage": CoverageNetwork,
    "allocation": AllocationNetwork,
}
