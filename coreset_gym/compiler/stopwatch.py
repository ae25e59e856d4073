"""Timing code that may compile a kernel."""

import contextlib
import time
from collections.abc import Iterator

from numba.core import event


class Stopwatch:
    """Adds up wall time, and leaves out what Numba spends on compiling and loading."""

    seconds = 0.0

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        with event.install_timer("numba:compiler_lock", self._refund):
            start = time.perf_counter()
            yield
            self.seconds += time.perf_counter() - start

    def _refund(self, seconds: float) -> None:
        self.seconds -= seconds
