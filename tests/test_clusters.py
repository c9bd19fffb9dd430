"""A real Dask cluster and a real Ray instance, both on loopback alone."""

import os
import pickle
import re
import subprocess
import sys
import tempfile
import time
import traceback
from pathlib import Path

import natevo
import numpy as np
import pytest
from natevo._parallel.tasks import Task

from .parallel_support import (
    TROUBLE,
    X0,
    Ballast,
    Wire,
    assert_same_run,
    check_asynchronous,
    check_kills,
    check_trouble,
    log,
    logged,
    slow_sphere,
    sphere,
    sphere_that_kills_once,
    troubled,
)

D, POPSIZE, GENERATIONS = 2000, 400, 4


def check_a_killed_worker(workers, folder):
    options = {"method": "crfmnes", "popsize": 100, "seed": 1, "max_evals": 600}
    start = (np.zeros(D), 1.0)
    found = natevo.minimize(
        sphere_that_kills_once, *start, args=(folder, 250), workers=workers, **options
    )
    assert (folder / "killed").exists()
    assert_same_run(found, natevo.minimize(sphere, *start, **options))


def check_traffic(workers, folder):
    sent, reduce = [], Task.__reduce__

    def counting(task):
        reduced = reduce(task)
        sent.append(len(pickle.dumps(reduced)))
        return reduced

    options = {"method": "snes", "popsize": POPSIZE, "seed": 1}
    options["callback"] = lambda result: result.nit == GENERATIONS
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Task, "__reduce__", counting)
        found = natevo.minimize(sphere, np.zeros(D), 1.0, workers=workers, **options)
    assert_same_run(found, natevo.minimize(sphere, np.zeros(D), 1.0, **options))
    print("vectors per generation:", sum(sent) / GENERATIONS / D / 8)
    assert 1 < sum(sent) / GENERATIONS / (D * 8) < POPSIZE / 4


def check_arguments_and_noise(workers, folder):
    ballast = Ballast(folder / "unpickled")
    result = natevo.minimize(
        lambda x, _: log(folder / "noisy calls") * 0 + slow_sphere(x),
        X0,
        args=ballast,
        noisy=True,
        max_evals=40,
        workers=workers,
    )
    assert result.nfev == len(logged(folder / "noisy calls"))
    assert len(logged(ballast.path)) == len(set(logged(ballast.path)))


def check_an_exception(workers, folder):
    def objective(x):
        x -= 1
        return 1 / (log(folder / "calls before the error") < 15) + slow_sphere(x)

    with pytest.raises(ZeroDivisionError) as caught:
        natevo.minimize(objective, X0, workers=workers)
    assert "return 1 / (log(" in "".join(traceback.format_exception(caught.value))
    assert caught.value.partial_result.nfev > 0


def check_hangs(workers, folder):
    check_trouble(workers, lambda: time.sleep(9999))


def check_the_manual(library, **names):
    """Its blocks that need a cluster are fenced as `py`, so that no other test runs them."""
    page = (Path(__file__).parents[1] / "docs/cluster.md").read_text()
    (block,) = [code for code in re.findall(r"```py\n(.*?)```", page, re.S) if library in code]
    names |= {"natevo": natevo, "simulate": sphere}
    exec(block, names)
    assert_same_run(names["result"], natevo.minimize(sphere, np.zeros(3), seed=1, workers=Wire(2)))


CHECKS = [
    check_an_exception,
    check_traffic,
    check_hangs,
    check_asynchronous,
    check_arguments_and_noise,
    check_a_killed_worker,
]


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    distributed = pytest.importorskip("distributed")
    dask = pytest.importorskip("dask")
    # Without a host Dask looks for its route to a public address, and without a dashboard address
    # it serves HTTP on every interface.
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 1}),
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            protocol="tcp",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            local_directory=tmp_path_factory.mktemp("dask"),
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


@pytest.mark.parametrize("check", CHECKS)
def test_dask(client, check, tmp_path):
    check(client, tmp_path)
    assert client.submit(abs, -1).result() == 1


def test_a_point_that_dask_gives_up_on_fails_with_catch(client):
    fun, expected = troubled(lambda: os._exit(7))
    result = natevo.minimize(fun, X0, workers=client, catch=ArithmeticError, **TROUBLE)
    assert_same_run(result, expected)
    assert "its worker died (KilledWorker)" in result.evaluations.failure


def test_kills_of_a_run_on_dask(client, tmp_path):
    check_kills(tmp_path, 2, client.scheduler.address, kills=2)


def test_dask_in_the_manual(client):
    check_the_manual("client", client=client)


def check_ray(folder):
    import ray

    ray.init(
        address="local",
        num_cpus=2,
        num_gpus=0,
        resources={"TPU": 0},  # Ray asks a cloud's metadata service about a TPU that it finds.
        include_dashboard=False,
        object_store_memory=100_000_000,
        _node_ip_address="127.0.0.1",
        _temp_dir=str(folder),
    )
    try:
        for check in CHECKS:
            check(natevo.ray.Executor(), folder)
        check_the_manual("ray")
    finally:
        ray.shutdown()


@pytest.mark.skipif(sys.platform != "linux", reason="its settings are checked on Linux")
def test_ray():
    pytest.importorskip("ray")
    # Ray's sockets need a short path.
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as home:
        # Without this file Ray probes the metadata services of three clouds, even if usage
        # statistics are off.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        settings = {
            "HOME": home,
            "PYTHONPATH": os.pathsep.join(sys.path),
            "RAY_USAGE_STATS_ENABLED": "0",
            # On any platform, this stops Ray from looking for its route to a public address.
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        }
        code = f"from {__name__} import Path, check_ray; check_ray(Path.home())"
        subprocess.run([sys.executable, "-c", code], env=os.environ | settings, check=True)
