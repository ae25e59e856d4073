"""coreset-gym render, and the animations in reports."""

import functools
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import IO, Any

import click
from gymnasium.envs.registration import EnvSpec
from PIL import Image, ImageDraw, ImageFont

from coreset_baselines import Contender
from coreset_baselines.evaluation.episodes import Playthrough
from coreset_cli import options
from coreset_cli.failures import blaming
from coreset_cli.output import progress_bars, remark, writable
from coreset_cli.paths import Output
from coreset_gym.core.canvas import INK

_FILM = Output(".gif", ".webp", ".png", strict=True)
_SECONDS, _LAST_FRAME_SECONDS = 12, 1.5
_LABEL_HEIGHT, _COLUMNS = 26, 3


@click.command()
@options.env_argument()
@click.option("--policy", "policies", multiple=True, required=True, help=options.POLICY_HELP)
@click.option("--out", type=_FILM, required=True, help="A .gif, .webp or .png file.")
@click.option(
    "--frames", type=click.IntRange(2, 1000), default=300, show_default=True, help="At most."
)
@options.seed_option
@options.settings_option
def render(
    spec: EnvSpec,
    policies: Sequence[str],
    out: Path,
    frames: int,
    seed: int,
    settings: dict[str, Any],
) -> None:
    """Animate one episode. Several policies play side by side."""
    contenders, settings = options.find_contenders(policies, spec, settings)
    writable(out, settings)
    with progress_bars() as show:
        pictures = animate(
            spec, settings, contenders, seed, frames, functools.partial(show, "drawing")
        )
    save(pictures, out, out.suffix[1:])
    remark(f"Wrote {out}")


def animate(
    spec: EnvSpec,
    settings: Mapping[str, Any],
    contenders: Sequence[Contender],
    seed: int,
    max_frames: int,
    progress: Callable[[float], None],
) -> list[Image.Image]:
    """The same episode under each policy, side by side. One that ends early holds still."""
    films = []
    for done, contender in enumerate(contenders):
        progress(done / len(contenders))
        with blaming(f"Playing {contender.label} failed."):
            films.append(
                _film(Playthrough(spec, settings, contender, range(seed, seed + 1)), max_frames)
            )
    labels = [contender.label for contender in contenders]
    count = max(map(len, films))
    pictures = [
        _tile([film[min(i, len(film) - 1)] for film in films], labels) for i in range(count)
    ]
    progress(1)
    return pictures


def save(pictures: Sequence[Image.Image], file: Path | IO[bytes], kind: str) -> None:
    pause = min(max(1000 * _SECONDS // len(pictures), 50), 250)
    durations = [pause] * (len(pictures) - 1) + [int(1000 * _LAST_FRAME_SECONDS)]
    if kind.lower() == "gif":  # one palette for all frames keeps colours steady and the file small
        palette = pictures[len(pictures) // 2].quantize(255)
        pictures = [each.quantize(palette=palette, dither=Image.Dither.NONE) for each in pictures]
    options = {"method": 1, "quality": 50} if kind.lower() == "webp" else {}
    first, *rest = pictures
    first.save(file, kind, save_all=True, append_images=rest, duration=durations, loop=0, **options)


def _film(game: Playthrough, max_frames: int) -> list[Image.Image]:
    """Evenly spaced frames and the last. Whenever there are too many, every other one goes."""

    def shoot() -> Image.Image:
        return Image.fromarray(game.worlds.render(0))

    frames, stride, step = [shoot()], 1, 0
    while getattr(game.worlds.config, "horizon", 0) > stride * (max_frames - 1):
        stride *= 2
    for step, _ in enumerate(game, 1):
        if step % stride == 0 and len(frames) == max_frames:
            frames, stride = frames[::2], 2 * stride
        if step % stride == 0:
            frames.append(shoot())
    return [*frames[: max_frames - 1], shoot()] if step % stride else frames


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
