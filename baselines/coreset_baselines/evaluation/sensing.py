"""Robots sense and hear alike under every policy of a comparison."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

from coreset_baselines.baseline import VIEW
from coreset_baselines.evaluation.contenders import Contender
from coreset_gym.core.settings import Scenario

# These decide what a robot can know. The other view settings only decide how it is presented.
SENSING = ("sensing_range", "comm_range", "comm_loss", "message_size", "message_kind")


def shared_sensing(contenders: Sequence[Contender], given: Mapping[str, Any]) -> dict[str, Any]:
    """The sensing that agents bring from their training, for all policies, where none is given."""
    first: dict[str, tuple[str, Any]] = {}
    for contender in contenders:
        for key, value in contender.unstated().items():
            if key in SENSING and key not in given and contender.sees in (VIEW, None):
                label, shared = first.setdefault(key, (contender.label, value))
                if shared != value:
                    warnings.warn(
                        f"{contender.label} brings {key}={value}, but all policies play with "
                        f"{key}={shared}, as {label} does. Set {key} to choose another.",
                        stacklevel=2,
                    )
    return {key: value for key, (_, value) in first.items()}


def without_own_sensing(contender: Contender) -> Contender:
    """Only a policy whose label says so, as `local:sensing_range=5` does, senses differently."""
    hidden = contender.unstated().keys() & SENSING
    kept = {key: value for key, value in contender.settings.items() if key not in hidden}
    return contender._replace(settings=kept)


def sensing_of(config: Scenario) -> dict[str, Any]:
    keys = SENSING if getattr(config, "comm_range", None) else ["sensing_range"]
    values = {key: getattr(config, key, None) for key in keys}
    return {key: value for key, value in values.items() if value not in (None, "coreset")}
