"""Trained agents and their networks, and training with Stable-Baselines3 or TorchRL."""

import pkgutil
from typing import Any

from coreset_gym.core.extras import needing

with needing("train", "Training, or playing a trained agent,"):
    from coreset_train.agents import env_settings, load_contender, load_policy

# Playing an agent needs torch only, so the rest is imported on first use.
_TRAINING = {
    "MaskableSetPolicy": "coreset_train.sb3.policies",
    "SetPolicy": "coreset_train.sb3.policies",
    "SetSacPolicy": "coreset_train.sb3.policies",
    "make_vec_env": "coreset_train.sb3.vec_env",
    "train": "coreset_train.training",
    "train_seeds": "coreset_train.training",
}

__all__ = ["env_settings", "load_contender", "load_policy"]
__all__ += _TRAINING


def __getattr__(name: str) -> Any:
    if name not in _TRAINING:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with needing("train", "Training"):
        return pkgutil.resolve_name(f"{_TRAINING[name]}:{name}")
