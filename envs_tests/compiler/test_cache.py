"""The cache as a user meets it: a kernel file of their own, and one process after another."""

import subprocess
import sys
from pathlib import Path

import numba
import pytest

from coreset_gym.compiler.keys import cache_key

FILES = {
    "mine": """
import helpers
from coreset_gym.compiler.jit import kernel
from parts import Part

@kernel
def digits(part):
    return 1_000 * 1 + helpers.hundreds() + part.ones()

def answer():
    return digits(Part(0))
""",
    "helpers": """
import numba
from constants import TENS

@numba.njit
def hundreds():
    return 100 * 1 + 10 * TENS[0]
""",
    "constants": "import numpy\nTENS = numpy.ones(1, int) * 1\n",
    "parts": """
from typing import NamedTuple
from coreset_gym.compiler.jit import kernel, part

@part
class Part(NamedTuple):
    offset: int

    @kernel
    def ones(self):
        return self.offset + 1 * 1
""",
}
ASK = "import mine; print(mine.answer())"
EDIT = """
def edit(module):
    with open(f"{module}.py") as file:
        text = file.read()
    with open(f"{module}.py", "w") as file:
        file.write(text.replace("* 1", "* 2", 1))
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    for module, text in FILES.items():
        (tmp_path / f"{module}.py").write_text(text)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "0")


def start(code=ASK):
    command, pipe = [sys.executable, "-B", "-c", EDIT + code], subprocess.PIPE
    return subprocess.Popen(command, text=True, stdout=pipe, stderr=pipe)


def outcome(process):
    """What it printed, and whether it compiled."""
    printed, remarks = process.communicate(timeout=300)
    assert process.returncode == 0, remarks
    return printed.strip(), "compiling" in remarks


def run(code=ASK):
    return outcome(start(code))


def entries():
    return list(Path("cache/coreset-gym").iterdir())


def test_processes_may_start_together_on_a_cold_cache():
    together = [start() for _ in range(4)]
    assert [outcome(process)[0] for process in together] == ["1111"] * 4
    assert run() == ("1111", False)
    assert {entry.suffix for entry in entries()} == {".kernel"}


def test_an_edit_to_any_file_is_seen():
    run()
    for module, answer in zip(FILES, ["2111", "2211", "2221", "2222"], strict=True):
        assert run(f"edit({module!r}); {ASK}") == (answer, True)


def test_an_edit_after_the_import_is_not_cached_as_done():
    assert run(f"import mine; edit('constants'); {ASK}")[0] == "1111"
    assert run()[0] == "1121"


def test_a_reloaded_kernel_is_compiled_again():
    code = f"{ASK}; edit('mine'); import importlib; importlib.reload(mine); {ASK}"
    assert run(code)[0].split() == ["1111", "2111"]


def test_closures_of_one_function_are_told_apart():
    code = "from mine import kernel; print([kernel(lambda: n)() for n in (1, 2)])"
    assert run(code)[0] == "[1, 2]"


def test_a_slice_or_a_numba_type_counts_as_a_constant():
    values = slice(1), slice(2), numba.float32, numba.float64
    assert len({cache_key(lambda value=value: value) for value in values}) == len(values)


def test_a_damaged_entry_is_replaced():
    run()
    for damage in (lambda whole: whole[:999], lambda whole: whole[:500] + bytes(499) + whole[999:]):
        for entry in entries():
            entry.write_bytes(damage(entry.read_bytes()))
        assert run() == ("1111", True)
    assert run() == ("1111", False)


def test_without_a_folder_each_process_compiles(tmp_path):
    (tmp_path / "cache").write_text("a file is in the way")
    assert run() == ("1111", True)


def test_a_full_disk_leaves_nothing_behind():
    pytest.importorskip("resource")
    assert run(f"from resource import *; setrlimit(RLIMIT_FSIZE, (99, 99)); {ASK}")[0] == "1111"
    assert entries() == []
