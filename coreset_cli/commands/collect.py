"""coreset-gym collect."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec

from coreset_baselines.evaluation.episodes import Playthrough
from coreset_baselines.evaluation.run import fitting_batch
from coreset_cli import options
from coreset_cli.failures import blaming
from coreset_cli.output import print_json, progress_bars
from coreset_gym.core.settings import anchored

_BATCH_SIZE = 16  # whole episodes are held in memory until they are written


@click.command()
@options.env_argument()
@click.option("--policy", required=True, help=options.POLICY_HELP)
@click.option("--episodes", type=click.IntRange(1), default=64, show_default=True)
@click.option("--name", help="The dataset's id; by default coreset-gym/ENV/POLICY-v0.")
@click.option("--out", type=options.FOLDER, help="The folder of datasets; by default Minari's own.")
@options.seed_option
@options.settings_option
@options.json_option
def collect(
    spec: EnvSpec,
    policy: str,
    episodes: int,
    name: str | None,
    out: Path | None,
    seed: int,
    settings: dict[str, Any],
    as_json: bool,
) -> None:
    """Record a policy's episodes as a Minari dataset. After a stop, the same command goes on."""
    from coreset_cli.datasets import Dataset

    if out:
        os.environ["MINARI_DATASETS_PATH"] = str(out.resolve())
    name = (
        name or f"coreset-gym/{spec.name.lower()}/{re.sub(r'[^a-z0-9]+', '_', policy.lower())}-v0"
    )
    if not re.fullmatch(r"([-\w]+/)*[-\w]+-v\d+", name):
        raise ValueError(f"--name must be like my-lab/first_try-v0, and not {name!r}.")
    (contender,), settings = options.find_contenders([policy], spec, settings)
    settings = {key: anchored(key, value) for key, value in settings.items()}
    env = gymnasium.make(spec, **(settings | dict(contender.settings)))
    dataset = Dataset(name, env, policy, seed, options.command_line())
    if dataset.n_episodes >= episodes:
        raise FileExistsError(
            f"The dataset {name} already exists, with {dataset.n_episodes} episodes. "
            "Ask for more --episodes to add to it, or choose another --name."
        )
    size = min(_BATCH_SIZE, fitting_batch(spec, {**settings, **contender.settings}, seed))
    with progress_bars() as show:
        for start in range(dataset.n_episodes, episodes, size):
            show("collecting", start / episodes)
            seeds = range(seed + start, seed + min(start + size, episodes))
            with blaming(f"Playing {contender.label} failed."):
                played = list(_record(Playthrough(spec, settings, contender, seeds), seeds))
            dataset.add(played)
        show("collecting", 1)
    path, steps = dataset.path, dataset.n_steps
    if as_json:
        print_json({"dataset": name, "path": path, "episodes": episodes, "steps": steps})
    else:
        click.echo(
            f"Wrote {episodes} episodes to {path}. Load them with minari.load_dataset({name!r})."
        )


def _record(game: Playthrough, seeds: range) -> Iterator[dict[str, Any]]:
    """Each episode as the fields of Minari's buffer."""
    worlds = game.worlds
    observations, actions, readings = [game.observations.copy()], [], []
    for _ in game:
        observations.append(game.observations.copy())
        actions.append(game.actions.astype(worlds.action_space.dtype))
        readings.append(worlds.readings.copy())
    seen, done, results = np.stack(observations, 1), np.stack(actions, 1), np.stack(readings, 1)
    for index, seed in enumerate(seeds):
        length = worlds.readings["steps"][index]
        own = results[index, :length]
        yield {
            "seed": seed,
            "observations": seen[index, : length + 1],
            "actions": done[index, :length]
            if worlds.takes_turns
            else done[index, :length].clip(-1, 1),
            "rewards": own["reward"].tolist(),
            "terminations": own["terminated"].tolist(),
            "truncations": own["truncated"].tolist(),
            "infos": {},
        }
