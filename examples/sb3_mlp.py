"""Plain Stable-Baselines3: PPO with its own MlpPolicy on a native batch."""

from stable_baselines3 import PPO

from coreset_baselines import evaluate
from coreset_train import make_vec_env

venv = make_vec_env("CoresetGym/Tethered-v0", n_envs=64)
model = PPO("MlpPolicy", venv, n_steps=32, batch_size=512, n_epochs=4, gamma=0.9, seed=10_000)
model.learn(60_000)


def mlp(env):
    return lambda observations: model.predict(observations, deterministic=True)[0]


print(evaluate("CoresetGym/Tethered-v0", ["hold", mlp, "kcenter"], episodes=32))
