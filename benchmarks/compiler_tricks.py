"""What each trick of `coreset_gym.compiler` buys: a step, and a cold start, without it.

    python benchmarks/compiler_tricks.py [TRICK ...]

Each trick is switched off in a new process with an empty cache. All times are CPU time.
"""

import os
import subprocess
import sys
import tempfile
import time

import gymnasium as gym
import numpy as np
from numba.core import codegen

from coreset_gym.compiler import instructions, jit, linking, lookup
from coreset_gym.core import flags


def one_program():
    linking._FragmentCompiler.library = linking._ProgramCompiler.library = codegen.JITCodeLibrary


def stages():
    jit.stage = jit.kernel


def no_reference_counts():
    jit._OPTIONS["_nrt"] = True


def fastmath():
    jit._OPTIONS["fastmath"] = False


def look_up():
    lookup._MAX_PAGES = 0


def pack_bits():
    @jit.inlined
    def list_flags(flags, size, first, found, count):
        for i in range(size):
            found[np.uintp(count)] = first + i
            count += flags[i]
        return count

    flags.list_flags = list_flags


def prefetch():
    instructions.prefetch = jit.inlined(lambda array, index: None)


def bind():
    jit.bind = lambda function, *arguments: function


DEPOTS, ONE_WORLD = ("Depots", 64, {}), ("Tethered", 1, {"compressor": "net"})
MANY_SLOTS = "Crowd", 1, {"n_clients": 1_000_000, "coreset_size": 4_096}
TRICKS = dict.fromkeys([one_program, stages, no_reference_counts, fastmath, look_up], DEPOTS)
TRICKS |= {pack_bits: DEPOTS, prefetch: MANY_SLOTS, bind: ONE_WORLD}


def measure(name, n_worlds, settings):
    start = time.process_time()
    envs = gym.make_vec(f"CoresetGym/{name}-v0", n_worlds, **settings)
    envs.reset(seed=0)
    cold, actions, laps = time.process_time() - start, np.zeros(envs.action_space.shape), []
    n_steps = 4 if "n_clients" in settings else 1024 // n_worlds
    for _ in range(5 if "n_clients" in settings else 200):
        start = time.process_time()
        for _ in range(n_steps):
            envs.step(actions)
        laps.append((time.process_time() - start) / (n_steps * n_worlds))
    print(f"{1e6 * np.quantile(laps, 0.1):,.2f} µs, {cold:.1f} s")


def in_new_process(name, is_on):
    with tempfile.TemporaryDirectory() as cache:
        command = [sys.executable, __file__, "--on" if is_on else "--off", name]
        variables = os.environ | {"NUMBA_CACHE_DIR": cache}
        done = subprocess.run(command, env=variables, check=True, capture_output=True, text=True)
    return done.stdout.strip()


if __name__ == "__main__":
    by_name, (mode, *names) = {each.__name__: each for each in TRICKS}, sys.argv[1:] or [None]
    if mode in ("--on", "--off"):
        if mode == "--off":
            by_name[names[0]]()
        measure(*TRICKS[by_name[names[0]]])
    else:
        print("| trick | scenario | with: a step, a cold start | without |\n|---|---|--:|--:|")
        usual = {}
        for name in sys.argv[1:] or by_name:
            scenario = TRICKS[by_name[name]][0]
            usual[scenario] = usual.get(scenario) or in_new_process(name, True)
            cells = name, scenario, usual[scenario], in_new_process(name, False)
            print(f"| {' | '.join(cells)} |", flush=True)
