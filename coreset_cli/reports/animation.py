"""One episode under several policies, in step by simulated time."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from gymnasium.envs.registration import EnvSpec
from PIL import Image, ImageDraw, ImageFont

from coreset_baselines import Contender
from coreset_baselines.evaluation.episodes import Playthrough
from coreset_baselines.evaluation.wrappers import Wrapper
from coreset_cli.failures import blaming
from coreset_gym.core.canvas import INK
from coreset_gym.storage.files import replacing

_SECONDS, _LAST_FRAME_SECONDS = 12, 1.5
_LABEL_HEIGHT, _COLUMNS = 26, 3


class Animation(NamedTuple):
    times: np.ndarray  # simulated, of each frame
    labels: list[str]
    films: list[list[Image.Image]]  # a film that ends early repeats its last picture

    @property
    def pause(self) -> int:
        """Milliseconds between two frames."""
        return min(max(1000 * _SECONDS // len(self.times), 50), 250)

    def save(self, path: Path) -> None:
        """Side by side, in the format of the file's ending."""
        sheets = [_tile(frames, self.labels) for frames in zip(*self.films, strict=True)]
        pauses = [self.pause] * (len(sheets) - 1) + [int(1000 * _LAST_FRAME_SECONDS)]
        options: dict[str, Any] = {"duration": pauses, "loop": 0}
        if path.suffix.lower() == ".gif":  # one palette keeps colours steady and the file small
            palette = sheets[len(sheets) // 2].quantize(255)
            sheets = [each.quantize(palette=palette, dither=Image.Dither.NONE) for each in sheets]
        elif path.suffix.lower() == ".webp":
            options |= {"method": 1, "quality": 50}
        with replacing(path) as draft:
            sheets[0].save(
                draft, path.suffix[1:], save_all=True, append_images=sheets[1:], **options
            )


def animate(
    spec: EnvSpec,
    settings: Mapping[str, Any],
    contenders: Sequence[Contender],
    seed: int,
    max_frames: int,
    progress: Callable[[float], None],
    wrappers: Sequence[Wrapper] = (),
) -> Animation:
    """The episode of one seed, until the last policy has ended it."""
    progress(0)
    games, films = [], []
    for contender in contenders:
        with blaming(f"Playing {contender.label} failed."):
            game = Playthrough(spec, settings, contender, range(seed, seed + 1), wrappers)
            if game.worlds.takes_turns:  # its length is known only afterwards
                game.finish()
            games.append(game)
    if games[0].worlds.takes_turns:
        times = np.linspace(0, max(game.worlds.times()[0] for game in games), max_frames)
        shoot = _in_hindsight
    else:
        times = np.unique(np.linspace(0, games[0].worlds.config.horizon, max_frames).round())
        shoot = _step_by_step
    for contender, game in zip(contenders, games, strict=True):
        with blaming(f"Playing {contender.label} failed."):
            films.append(shoot(game, times))
        progress(len(films) / len(games))
    return Animation(times, [contender.label for contender in contenders], films)


def _in_hindsight(game: Playthrough, times: np.ndarray) -> list[Image.Image]:
    """Time jumps from one decision to the next, so the frames are drawn from the ended episode."""
    worlds: Any = game.worlds
    end, last = worlds.times()[0], Image.fromarray(worlds.render(0))
    return [Image.fromarray(worlds.render(0, time)) if time < end else last for time in times]


def _step_by_step(game: Playthrough, times: np.ndarray) -> list[Image.Image]:
    steps, film = iter(game), []
    for time in times:
        while game.running.any() and game.worlds.times()[0] < time:
            next(steps)
        film.append(Image.fromarray(game.worlds.render(0)))
    return film


def _tile(frames: Sequence[Image.Image], labels: Sequence[str]) -> Image.Image:
    width, height = frames[0].width, frames[0].height + _LABEL_HEIGHT
    columns = 2 if len(frames) == 4 else min(len(frames), _COLUMNS)
    sheet = Image.new("RGB", (columns * width, -(-len(frames) // columns) * height), "white")
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(20)
    for index, (frame, label) in enumerate(zip(frames, labels, strict=True)):
        left, top = index % columns * width, index // columns * height
        sheet.paste(frame, (left, top + _LABEL_HEIGHT))
        draw.text(
            (left + 14, top + 4), label if len(label) < 42 else f"...{label[-39:]}", INK, font
        )
    return sheet
