"""Training with Stable-Baselines3: vector environments, set policies, recipes and weights."""

import importlib.util

for _package in ("torch", "stable_baselines3", "sb3_contrib", "safetensors", "tensorboard"):
    if importlib.util.find_spec(_package) is None:
        raise ModuleNotFoundError(
            f"Training and trained policies need {_package}. Install coreset-gym's `train` extra: "
            'in its checkout, run pip install ".[train]"',
            name=_package,
        )

from coreset_train.agents import load_policy
from coreset_train.policies import MaskableSetPolicy, SetPolicy, SetSacPolicy
from coreset_train.training import train
from coreset_train.vec_env import make_vec_env

__all__ = [
    "MaskableSetPolicy",
    "SetPolicy",
    "SetSacPolicy",
    "load_policy",
    "make_vec_env",
    "train",
]
