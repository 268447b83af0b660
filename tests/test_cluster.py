"""Against a real two-node Ray cluster on loopback."""

import os
import shutil
from pathlib import Path

import pytest

from agent.batch import Workers
from agent.evaluation import evaluate
from agent.runs.reader import read_run
from agent.task import Task
from models.card import locate


@pytest.fixture(scope="module")
def address():
    os.environ |= {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}
    import ray
    from ray.cluster_utils import Cluster

    node = {"num_cpus": 1, "object_store_memory": 100 * 2**20, "node_ip_address": "127.0.0.1"}
    cluster = Cluster(True, head_node_args={**node, "include_dashboard": False})
    cluster.add_node(**node)
    cluster.wait_for_nodes()
    yield cluster.address
    ray.shutdown()
    cluster.shutdown()


def test_results_and_runs_come_back_equal_with_no_shared_folder(address, generated, tmp_path):
    track, model = shutil.copytree(generated.folder, tmp_path / generated.name), shutil.copy(locate("merged"), "mine")
    tasks = [Task(str(name), model=model, max_steps=40) for name in (track, "eroad")]
    local = evaluate(tasks, Path("local"), Workers(), shadow=False)

    def remove_originals(what, done, total):
        if done:
            shutil.rmtree(track, ignore_errors=True)

    remote = evaluate(tasks, Path("remote"), Workers(ray=address, progress=remove_originals), shadow=False)
    for ours, theirs in zip(local, remote, strict=True):
        assert ours | {"run": 0, "steps_per_s": 0} == theirs | {"run": 0, "steps_per_s": 0}
        first, second = read_run(ours["run"]), read_run(theirs["run"])
        assert (first.header, first.steps) == (second.header, second.steps)


def test_a_lost_workers_track_is_run_again(address, tmp_path):
    Path("fragile.py").write_text(
        f"import os, pathlib\nmark = pathlib.Path({str(tmp_path / 'died')!r})\n"
        "def drive(frame, speed):\n"
        "    if not mark.exists():\n        mark.touch()\n        os._exit(1)\n"
        "    return 0, 0.5\n"
    )
    (result,) = evaluate([Task("eroad", "fragile.py:drive", max_steps=10)], Path("runs"), Workers(ray=address))
    assert (tmp_path / "died").exists() and result["steps"] == 10 and result["driver"] == "fragile.py:drive"
