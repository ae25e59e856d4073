import numpy as np
import pytest
from PIL import Image

from coreset_gym.maps import load_map

MOVING_AI = "type octile\nheight 2\nwidth 4\nmap\n.G@T\nSW.O\n"
PIXELS = np.array([[254, 205, 0], [254, 254, 254]], np.uint8)
UPWARD = [[True, True, True], [True, False, False]]


def ros(folder, pixels=PIXELS, mode=None, **keys):
    Image.fromarray(pixels).convert(mode).save(folder / "floor.png")
    keys = {"image": "floor.png", "resolution": 0.5, "origin": [10, 20, 0]} | keys
    path = folder / "floor.yaml"
    path.write_text("".join(f"{key}: {value}\n" for key, value in keys.items() if value != ""))
    return path


@pytest.mark.parametrize(
    "text", [MOVING_AI, "\ufeff" + MOVING_AI.replace("\n", " \r\n\r\n"), MOVING_AI.upper().strip()]
)
def test_moving_ai_terrain(tmp_path, text):
    (tmp_path / "a.map").write_bytes(text.encode())
    assert load_map(tmp_path / "a.map").free.astype(int).tolist() == [[1, 1, 0, 0], [1, 0, 1, 0]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no Moving AI map"),
        (MOVING_AI.replace("SW.O\n", ""), "1 rows"),
        (MOVING_AI.replace("SW.O", "SW."), "row 1 has 3 cells"),
        (MOVING_AI.replace("SW.O", "SW.?"), "'\\?'"),
        ("height 1\nwidth 2\nmap\n@@", "no free cell"),
        ("height 90000\nwidth 90000\nmap\n", "limit"),
    ],
)
def test_a_bad_moving_ai_map_is_named(tmp_path, text, cause):
    (tmp_path / "bad.map").write_text(text)
    with pytest.raises(ValueError, match=f"bad.map.*{cause}"):
        load_map(tmp_path / "bad.map")


@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA", "P"])
def test_ros_has_its_top_row_at_the_largest_y_and_blocks_unmapped_grey(tmp_path, mode):
    grid = load_map(ros(tmp_path, mode=mode, free_thresh=0.25))
    assert grid.free.tolist() == UPWARD
    assert grid.distance((10.1, 20.9), (11.4, 20.1)) == 1.5


def test_ros_options(tmp_path):
    assert load_map(ros(tmp_path, 255 - PIXELS, negate=1)).free.tolist() == UPWARD
    assert load_map(ros(tmp_path, image="/elsewhere/floor.png")).free.tolist() == UPWARD
    raw = np.array([[0, 255, 100], [0, 5, 0]], np.uint8)
    assert load_map(ros(tmp_path, raw, **{"Mode": "RAW"})).free.tolist() == UPWARD


def test_in_the_mode_scale_whatever_is_not_wholly_opaque_is_unmapped(tmp_path):
    pixels = np.full((1, 4, 4), 255, np.uint8)
    pixels[..., 3] = (255, 254, 128, 0)
    path = ros(tmp_path, pixels, Mode="scale")
    assert load_map(path).free.tolist() == [[True, False, False, False]]


def test_ros_yaw_turns_the_grid_about_its_origin(tmp_path):
    grid = load_map(ros(tmp_path, origin=[10, 20, np.pi / 2]))
    np.testing.assert_allclose(
        grid.path((9.9, 20.1), (9.9, 21.4)), [(9.75, 20.25), (9.75, 20.75), (9.75, 21.25)]
    )


@pytest.mark.parametrize(
    ("keys", "error", "cause"),
    [
        ({"resolution": ""}, ValueError, "resolution"),
        ({"resolution": "0,5"}, ValueError, "resolution"),
        ({"origin": "[1, 2"}, ValueError, "no ROS map"),
        ({"image": "gone.pgm"}, FileNotFoundError, "gone.pgm"),
        ({"pixels": PIXELS * 0}, ValueError, "no free cell"),
    ],
)
def test_a_bad_ros_map_is_named(tmp_path, keys, error, cause):
    with pytest.raises(error, match=f"floor.yaml.*{cause}"):
        load_map(ros(tmp_path, **keys))


def test_a_plain_image_is_free_where_it_is_light_or_transparent(tmp_path):
    ink = np.zeros((2, 3, 4), np.uint8)
    ink[..., 3] = 255 * (PIXELS < 254)
    for pixels in (PIXELS, PIXELS.astype(np.uint16) * 257, ink):
        Image.fromarray(pixels).save(tmp_path / "plan.png")
        assert load_map(tmp_path / "plan.png").free.tolist() == UPWARD[::-1]
    (tmp_path / "plan.png").write_text("not a picture")
    with pytest.raises(ValueError, match=r"plan\.png cannot be read"):
        load_map(tmp_path / "plan.png")
