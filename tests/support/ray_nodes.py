"""A real Ray cluster on loopback, which tells no one outside that it exists."""

import os
import secrets
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil

from tests.support.tiers import need_module


class RayNodes:
    """A context manager: a head with no CPUs, and worker nodes. Give `env` to what joins it."""

    def __init__(self, workers=2, cpus=2, **env):
        need_module("ray")
        self._folder = tempfile.TemporaryDirectory(prefix="ray")  # sockets need a short path
        self._arguments = [str(workers), str(cpus)]
        self.env = env | {
            "HOME": self._folder.name,
            "RAY_TMPDIR": self._folder.name,
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # which binds to loopback on any system
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_USAGE_STATS_REPORT_URL": "off",  # or it reports that it does not report
            "RAY_worker_niceness": "0",
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(32),
        }

    def __enter__(self):
        # Without this file, the head asks the clouds' metadata servers where it runs.
        Path(self._folder.name, "ray_bootstrap_config.yaml").write_text("{}")
        self.process = subprocess.Popen(
            [sys.executable, "-m", __name__, *self._arguments],
            cwd=Path(__file__).parents[2],
            env=os.environ | self.env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.address = self._await("address")
        return self

    def __exit__(self, *_):
        self.process.communicate()
        self._folder.cleanup()

    def kill_node(self):
        """Kill the oldest worker node and all that runs on it."""
        self._order("kill")

    def add_node(self):
        self._order("add")

    def logs(self):
        files = Path(self._folder.name).glob("ray/session_2*/logs/**/*")
        return "".join(file.read_text(errors="replace") for file in files if file.is_file())

    def _order(self, word):
        print(word, file=self.process.stdin, flush=True)
        self._await("done")

    def _await(self, word):
        return next(line for line in self.process.stdout if line.startswith(word)).split()[-1]


def _run_cluster(workers, cpus):
    from ray.cluster_utils import Cluster

    head = {"num_cpus": 0, "include_dashboard": False, "no_monitor": True}
    cluster = Cluster(initialize_head=True, head_node_args=head)
    nodes = [cluster.add_node(num_cpus=cpus) for _ in range(workers)]
    print("address", cluster.address, flush=True)
    for order in sys.stdin:
        if order.strip() == "add":
            nodes.append(cluster.add_node(num_cpus=cpus))
        else:
            _kill(nodes.pop(0))
        print("done", flush=True)
    for node in [*cluster.worker_nodes, cluster.head_node]:
        cluster.remove_node(node, allow_graceful=False)


def _kill(node):
    raylet = psutil.Process(node.all_processes["raylet"][0].process.pid)
    processes = [raylet, *raylet.children(recursive=True)]
    for end in (psutil.Process.suspend, psutil.Process.kill):  # so that none can say goodbye
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                end(process)


if __name__ == "__main__":
    _run_cluster(*map(int, sys.argv[1:]))
