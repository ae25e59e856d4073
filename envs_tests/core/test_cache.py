import os
import subprocess
import sys

CALLER = """
from coreset_probe_callee import answer
from coreset_gym.core.jit import kernel

@kernel
def relay():
    return answer()
"""
CALLEE = """
from coreset_gym.core.jit import kernel

@kernel
def answer():
    return {}
"""


def start(folder, cache):
    command = [sys.executable, "-B", "-c", "from coreset_probe import relay; print(relay())"]
    variables = os.environ | {"NUMBA_CACHE_DIR": str(cache), "NUMBA_DISABLE_JIT": "0"}
    pipe = subprocess.PIPE
    return subprocess.Popen(command, cwd=folder, env=variables, text=True, stdout=pipe, stderr=pipe)


def outcome(process):
    printed, remarks = process.communicate(timeout=120)
    return printed.strip(), "compiling" in remarks


def test_kernels_are_cached_but_never_stale(tmp_path):
    (tmp_path / "coreset_probe.py").write_text(CALLER)
    callee = tmp_path / "coreset_probe_callee.py"
    callee.write_text(CALLEE.format(1))
    together = [start(tmp_path, tmp_path) for _ in range(3)]
    assert [outcome(process)[0] for process in together] == ["1"] * 3
    assert outcome(start(tmp_path, tmp_path)) == ("1", False)
    callee.write_text(CALLEE.format(2))
    assert outcome(start(tmp_path, tmp_path)) == ("2", True)
    assert outcome(start(tmp_path, callee / "no folder can be here")) == ("2", True)
