"""Networks that treat robots and slots as sets: no weight's shape depends on how many there are.

Each maps a batch of observations and their layout to the policy's output and a value.
"""

from torch import nn

from coreset_train.networks.allocation import AllocationNetwork
from coreset_train.networks.coverage import CoverageNetwork

NETWORKS: dict[str, type[nn.Module]] = {
    "coverage": CoverageNetwork,
    "allocation": AllocationNetwork,
}
