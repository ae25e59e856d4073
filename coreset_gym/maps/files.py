"""Map files: Moving AI, ROS (a YAML file beside an image) and plain images."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import yaml
from PIL import Image, ImageOps
from pydantic import ConfigDict, Field

from coreset_gym.core.settings import Settings
from coreset_gym.maps.grid import GridMap, require_size
from coreset_gym.readers.text import open_text

_FLOOR, _OBSTACLES = ".GS", "@OTW"  # Moving AI's terrain
_UNMAPPED = 205  # the grey that ROS's map savers write for unknown space

Share = Annotated[float, Field(ge=0, le=1)]


class RosMap(Settings):
    model_config = ConfigDict(extra="ignore")

    image: str = Field(description="the picture's file")
    resolution: float = Field(gt=0, description="metres per pixel")
    origin: tuple[float, float, float] = Field(description="x, y and yaw of the lower left corner")
    negate: bool = False
    free_thresh: Share = 0.196
    mode: Literal["trinary", "scale", "raw"] = "trinary"


def read_map(path: Path) -> GridMap:
    if not path.is_file():
        raise FileNotFoundError(f"There is no map file {path}.")
    suffix = path.suffix.lower()
    if suffix in (".yaml", ".yml"):
        return _read_ros(path)
    if suffix in (".map", ".txt"):
        return _read_moving_ai(path)
    grey, alpha = _read_image(path)
    return GridMap((grey > _UNMAPPED) | (alpha < 128), str(path))


def _read_moving_ai(path: Path) -> GridMap:
    with open_text(path) as file:
        text = file.read()
    header, *body = re.split(r"(?im)^\s*map\s*$", text, maxsplit=1)
    sizes = [re.search(rf"(?im)^\s*{key}\s+(\d+)\s*$", header) for key in ("height", "width")]
    if not (body and sizes[0] and sizes[1]):
        raise ValueError(f"{path} is no Moving AI map: it needs the lines height, width and map.")
    height, width = int(sizes[0][1]), int(sizes[1][1])
    require_size(path, height, width)
    rows = body[0].upper().split()
    if len(rows) != height:
        raise ValueError(f"{path} has {len(rows)} rows, and its header says height {height}.")
    for y, cells in enumerate(rows):
        if len(cells) != width:
            raise ValueError(f"{path}: row {y} has {len(cells)} cells, and the width is {width}.")
        if strange := set(cells) - set(_FLOOR + _OBSTACLES):
            raise ValueError(
                f"{path}: row {y} holds {min(strange)!r}, which is neither floor ({_FLOOR}) "
                f"nor an obstacle ({_OBSTACLES})."
            )
    terrain = np.frombuffer("".join(rows).encode(), np.uint8).reshape(height, width)
    return GridMap(np.isin(terrain, list(_FLOOR.encode())), str(path))


def _read_ros(path: Path) -> GridMap:
    try:
        fields: Any = yaml.safe_load(path.read_bytes())
        if not isinstance(fields, dict):
            raise ValueError("It needs the keys image, resolution and origin.")
        given = {str(key).lower(): value for key, value in fields.items() if value is not None}
        given["mode"] = str(given.get("mode", "trinary")).lower()
        ros = RosMap(**given)
    except (yaml.YAMLError, ValueError) as error:
        raise ValueError(f"{path} is no ROS map file. {error}") from None
    grey, alpha = _read_image(_find_image(path, ros.image))
    if ros.mode == "raw":  # a pixel is the occupancy in percent
        free = grey / 100 < ros.free_thresh
    else:
        occupancy = grey / 255 if ros.negate else 1 - grey / 255
        is_known = (grey != _UNMAPPED) & (alpha >= (255 if ros.mode == "scale" else 128))
        free = (occupancy < ros.free_thresh) & is_known
    x, y, yaw = ros.origin
    upward = np.ascontiguousarray(free[::-1])
    return GridMap(upward, str(path), ros.resolution, (x, y), yaw, y_down=False, in_metres=True)


def _find_image(path: Path, name: str) -> Path:
    """Map savers write the folder of the machine that they ran on, so look beside the file too."""
    for image in (path.parent / name, path.parent / Path(name).name):
        if image.is_file():
            return image
    raise FileNotFoundError(f"{path} names the image {name}, which is not there.")


def _read_image(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's mean of red, green and blue from 0 to 255, and its opacity."""
    try:
        with Image.open(path) as image:
            require_size(path, image.height, image.width)
            upright = ImageOps.exif_transpose(image)
            if upright.mode.startswith("I"):  # 16 bits, which `convert` would clip
                grey = np.round(np.asarray(upright) / 257)
                return grey, np.full(grey.shape, 255, np.uint8)
            pixels = np.asarray(upright.convert("RGBA"))
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise ValueError(f"{path} cannot be read as a map's image: {error}") from None
    return pixels[..., :3].mean(axis=2, dtype=np.float32), pixels[..., 3]
