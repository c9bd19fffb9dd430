"""Run each contender in a process of its own, on one thread and under a timeout."""

import importlib
import importlib.util
import multiprocessing
import os
from multiprocessing.connection import Connection

from .cases import Work
from .contenders import CONTENDERS, PEERS
from .timing import Timing

Cell = Timing | str  # a timing, or the reason why there is none

# What holds NumPy, OpenBLAS, XLA, PyTorch and MKL to each of natevo's instruction sets.
AVX512 = "X86_V4 AVX512_ICL AVX512_SPR"
HOLDS = {
    "NPY_DISABLE_CPU_FEATURES": {"baseline": f"X86_V3 {AVX512}", "avx2": AVX512},
    "OPENBLAS_CORETYPE": {"baseline": "Nehalem", "avx2": "Haswell"},
    "XLA_FLAGS": {"baseline": "--xla_cpu_max_isa=SSE4_2", "avx2": "--xla_cpu_max_isa=AVX2"},
    "ATEN_CPU_CAPABILITY": {"baseline": "default", "avx2": "avx2"},
    "MKL_ENABLE_INSTRUCTIONS": {"baseline": "SSE4_2", "avx2": "AVX2"},
}


def serve(module_name: str, connection: Connection) -> None:
    os.dup2(2, 1)  # some peers print, and standard output is for the table
    if module_name == "with_evosax":  # XLA has no setting that holds it to one thread
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    while (work := connection.recv()) is not None:
        try:
            module = importlib.import_module(f"{__package__}.contenders.{module_name}")
            connection.send(getattr(module, work.task)(work))
        except Exception as error:
            connection.send(f"failed: {type(error).__name__}: {' '.join(str(error).split())[:70]}")


class Runner:
    def __init__(self, timeout: float) -> None:
        self.timeout = timeout
        self.servers: dict[str, tuple[multiprocessing.process.BaseProcess, Connection]] = {}
        for library in ("OMP", "OPENBLAS", "MKL", "NUMBA"):
            os.environ[f"{library}_NUM_THREADS"] = "1"
        widest = os.environ.get("NATEVO_INSTRUCTION_SET", "").lower().replace("-", "")
        os.environ |= {name: hold[widest] for name, hold in HOLDS.items() if widest in hold}

    def time(self, name: str, work: Work) -> Cell:
        contender = CONTENDERS[name]
        if importlib.util.find_spec(contender.package) is None:
            return "not installed"
        if name not in self.servers:
            context = multiprocessing.get_context("spawn")
            ours, theirs = context.Pipe()
            started = context.Process(target=serve, args=(contender.module, theirs))
            started.start()
            theirs.close()
            self.servers[name] = started, ours
        process, connection = self.servers[name]
        connection.send(work)
        try:
            if connection.poll(self.timeout):
                cell: Cell = connection.recv()
                # Peers stay, as some take seconds to import. Peak memory needs a fresh process.
                if name not in PEERS:
                    self.stop(name)
                return cell
            reason = f"timed out ({self.timeout:g} s)"
        except EOFError:
            reason = "crashed"
        process.kill()
        del self.servers[name]
        return reason

    def stop(self, name: str) -> None:
        process, connection = self.servers.pop(name)
        connection.send(None)
        process.join(timeout=1)
        process.kill()

    def close(self) -> None:
        for process, _ in self.servers.values():
            process.kill()
