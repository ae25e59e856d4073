"""The folder of a training run: its plan, its checkpoint and its learning curve."""

import dataclasses
import io
import json
import pickle
from pathlib import Path
from typing import Any

import numpy as np
import torch
from matplotlib.figure import Figure

from coreset_gym.storage.files import DRAFT, replacing, to_json, write_file

FORMAT_VERSION = 1
PLAN, CHECKPOINT = "run.json", "checkpoint.pt"


@dataclasses.dataclass
class Progress:
    """How far a run has come. Its budget is in `unit`, which is "steps" or "seconds"."""

    unit: str
    budget: float
    steps: int = 0
    seconds: float = 0.0
    cloned_at: float | None = None  # the share at which cloning gave way to reinforcement
    best_cost: float | None = None
    rivals: dict[str, float] = dataclasses.field(default_factory=dict)  # their validation costs
    curve: list[dict[str, float]] = dataclasses.field(default_factory=list)

    @property
    def share(self) -> float:
        return min(getattr(self, self.unit) / self.budget, 1.0)


def require_unused(folder: Path) -> None:
    if folder.is_file() or any(not path.name.startswith(DRAFT) for path in folder.glob("*")):
        raise FileExistsError(
            f"{folder} is not empty, and a run is never overwritten. "
            "Choose another folder, or go on by adding --resume to the command that began it."
        )


def is_finished(folder: Path) -> bool:
    return (folder / CHECKPOINT).exists() and load_checkpoint(folder)[1].share == 1


def as_json(value: Any) -> Any:
    """What JSON makes of some settings. An object that it cannot hold becomes its description."""
    return json.loads(to_json(value))


def write_plan(folder: Path, plan: dict[str, Any]) -> None:
    require_unused(folder)  # another run may have taken it while this one compiled
    write_file(folder / PLAN, to_json({"version": FORMAT_VERSION, **plan}, indent=2))


def read_plan(folder: Path) -> dict[str, Any]:
    if not (folder / PLAN).is_file():
        raise FileNotFoundError(f"{folder} holds no run to resume: {PLAN} is not there.")
    try:
        plan = json.loads((folder / PLAN).read_bytes())
        is_newer = plan.pop("version") > FORMAT_VERSION
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError(f"{folder / PLAN} is damaged: {error!r}") from None
    if is_newer:
        raise ValueError(f"The run in {folder} needs a newer coreset-gym.")
    if missing := {"env", "seed", "settings", "recipe", "budget", "command"} - plan.keys():
        raise ValueError(f"{folder / PLAN} is damaged: it has no {min(missing)!r}.")
    return plan


def save_checkpoint(folder: Path, parameters: dict[str, Any], progress: Progress) -> None:
    content = io.BytesIO()
    torch.save({"parameters": parameters, "progress": dataclasses.asdict(progress)}, content)
    write_file(folder / CHECKPOINT, content.getvalue())


def load_checkpoint(folder: Path) -> tuple[dict[str, Any], Progress]:
    try:
        saved = torch.load(folder / CHECKPOINT, map_location="cpu", weights_only=True)
    except (RuntimeError, EOFError, pickle.UnpicklingError) as error:
        raise ValueError(f"{folder / CHECKPOINT} is damaged: {error!s:.200}") from None
    return saved["parameters"], Progress(**saved["progress"])


def draw_curve(folder: Path, title: str, progress: Progress) -> None:
    """Write curve.csv and curve.png."""
    columns = {key: [point[key] for point in progress.curve] for key in progress.curve[0]}
    lines = [columns, *(point.values() for point in progress.curve)]
    text = "".join(",".join(map(str, line)) + "\n" for line in lines)
    write_file(folder / "curve.csv", text)

    figure = Figure((6.4, 3.8), layout="constrained")
    axes = figure.subplots()
    axes.plot(np.divide(columns["seconds"], 60), columns["cost"], "o-", label="agent")
    for index, (name, cost) in enumerate(progress.rivals.items(), 1):
        axes.axhline(cost, color=f"C{index}", linestyle="--", label=name)
    axes.set(title=title, xlabel="minutes of training", ylabel="cost on the validation episodes")
    axes.set_xlim(left=0)
    axes.legend(frameon=False)
    axes.spines[["top", "right"]].set_visible(False)
    with replacing(folder / "curve.png") as draft:
        figure.savefig(draft, dpi=120)
