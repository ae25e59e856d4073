"""Training with Stable-Baselines3: vector environments, set policies, recipes and weights."""

from coreset_gym.core.extras import needing

with needing("train", "Training, or playing a trained agent,"):
    from coreset_train.agents import env_settings, load_contender, load_policy
    from coreset_train.policies import MaskableSetPolicy, SetPolicy, SetSacPolicy
    from coreset_train.training import train, train_seeds
    from coreset_train.vec_env import make_vec_env

__all__ = [
    "MaskableSetPolicy",
    "SetPolicy",
    "SetSacPolicy",
    "env_settings",
    "load_contender",
    "load_policy",
    "make_vec_env",
    "train",
    "train_seeds",
]
