"""Minari datasets that a full disk or a kill leaves whole, and that a later run can add to.

Minari writes in place. So it writes to a temporary folder, and we bring over each file whole, the
dataset's metadata last. Its `arrow` format allows that, since it keeps each episode apart.
"""

import json
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import gymnasium

from coreset_gym.core.extras import needing
from coreset_gym.storage.files import DRAFT, to_json, write_file

with needing("minari", "collect"):
    import minari
    import pyarrow  # noqa: F401  # Minari would miss it only after the first episodes
    from minari.data_collector import EpisodeBuffer
    from minari.dataset.minari_storage import METADATA_FILE_NAME, MinariStorage
    from minari.namespace import NAMESPACE_METADATA_FILENAME
    from minari.storage import get_dataset_path

FORMAT_VERSION = 1  # of `collected_with`, our entry in the metadata


class Dataset:
    def __init__(
        self, name: str, env: gymnasium.Env, policy: str, seed: int, description: str
    ) -> None:
        """A new dataset, or the one that the same environment, policy and seed began."""
        self.name, self.path, self._env = name, get_dataset_path(name) / "data", env
        assert env.spec is not None
        origin = {"env": env.spec.id, "settings": env.spec.kwargs, "policy": policy, "seed": seed}
        self._about = {
            "dataset_id": name,
            "minari_version": minari.__version__,
            "algorithm_name": policy,
            "description": description,
            "collected_with": {"version": FORMAT_VERSION, **json.loads(to_json(origin))},
        }
        self._metadata = self._stored_metadata()

    @property
    def n_episodes(self) -> int:
        return self._metadata.get("total_episodes", 0)

    @property
    def n_steps(self) -> int:
        return self._metadata.get("total_steps", 0)

    def add(self, episodes: Sequence[Mapping[str, Any]]) -> None:
        """Each episode is the fields of Minari's buffer."""
        with tempfile.TemporaryDirectory() as folder:
            env, staged = self._env, Path(folder)
            try:
                storage = MinariStorage.new(
                    staged, env.observation_space, env.action_space, env.spec, "arrow"
                )
                if not self._metadata:
                    self._begin(MinariStorage.read_raw_metadata(staged))
                numbered = enumerate(episodes, self.n_episodes)
                storage.update_episodes([EpisodeBuffer(id, **each) for id, each in numbered])
                for path in staged.glob("*/*"):
                    write_file(self.path / path.relative_to(staged), path.read_bytes())
                self._commit(storage.total_episodes, storage.total_steps, _megabytes(staged))
            except OSError as error:
                raise OSError(
                    f"Cannot write to {self.path}: {error.strerror or error}. It holds "
                    f"{self.n_episodes} whole episodes, and the same command goes on from there."
                ) from error

    def _begin(self, metadata: dict[str, Any]) -> None:
        for namespace in Path(self.name).parents[:-1]:
            marker = get_dataset_path(str(namespace)) / NAMESPACE_METADATA_FILENAME
            if not marker.exists():
                write_file(marker, "{}")
        self._metadata = metadata | self._about
        self._commit(0, 0, 0)

    def _commit(self, n_episodes: int, more_steps: int, more_megabytes: float) -> None:
        totals = {
            "total_episodes": n_episodes,
            "total_steps": self.n_steps + more_steps,
            "dataset_size": round(self._metadata.get("dataset_size", 0) + more_megabytes, 3),
        }
        write_file(self.path / METADATA_FILE_NAME, to_json(self._metadata | totals))
        self._metadata |= totals

    def _stored_metadata(self) -> dict[str, Any]:
        files = [path for path in self.path.parent.rglob("*") if path.is_file()]
        if all(path.name.startswith(DRAFT) for path in files):
            return {}
        try:
            metadata = MinariStorage.read_raw_metadata(self.path)
        except ValueError:
            metadata = {}
        if metadata.get("collected_with") != self._about["collected_with"]:
            raise FileExistsError(
                f"The dataset {self.name} already exists in {self.path.parent}, and another "
                "policy, seed, settings or release collected it. Choose another --name."
            )
        return metadata


def _megabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.glob("*/*")) / 1e6
