"""Environments for robot teams that cover moving clients or serve streams of tasks.

Importing the package registers the ids `CoresetGym/<name>-v0`.
"""

import warnings

from coreset_gym.core.marks import batched, reports
from coreset_gym.registry import (
    NAMESPACE,
    SCENARIOS,
    aec_env,
    make_team_vec,
    parallel_env,
    register,
)

__all__ = ["aec_env", "batched", "make_team_vec", "parallel_env", "register", "reports"]

# A robot's row with a limit's fields extends the plain one. Numba remarks on that while it compares
# a kernel's versions, and then takes the exact one.
warnings.filterwarnings("ignore", r"Record\(position\[.*has been considered a subtype")

for _name, _scenario in SCENARIOS.items():
    register(f"{NAMESPACE}/{_name}-v0", _scenario)
