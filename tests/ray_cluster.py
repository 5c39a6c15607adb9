"""A Ray cluster of two nodes on loopback, with a core each. It prints its address, and ends when stdin closes."""

import os
import secrets
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from unittest.mock import patch

import psutil


@contextmanager
def two_nodes():
    """Yields the address, and the environment in which to join it."""
    with tempfile.TemporaryDirectory(prefix="ray") as folder:  # short, as it holds Unix sockets
        environment = os.environ | {
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # else Ray finds its address by a socket aimed at 8.8.8.8
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_worker_niceness": "0",  # else the tests beside it starve its workers
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(),
            "RAY_TMPDIR": folder,
        }
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([sys.executable, "-P", __file__], env=environment, text=True, **pipes) as cluster:
            address = cluster.stdout.readline().strip()
            assert address.startswith("127.0.0.1:")
            try:
                yield address, environment
            finally:
                for process in psutil.Process(cluster.pid).children(recursive=True):
                    with suppress(psutil.NoSuchProcess):
                        process.kill()


def serve():
    from ray._private.node import Node
    from ray.cluster_utils import Cluster

    node = {"node_ip_address": "127.0.0.1", "num_cpus": 1, "memory": 4 * 10**9, "include_dashboard": False}
    # Even with no dashboard and usage statistics off, the API server asks the clouds' metadata addresses where it is.
    with patch.object(Node, "start_api_server"):
        cluster = Cluster(initialize_head=True, head_node_args=node | {"no_monitor": True})
    cluster.add_node(**node)
    print(cluster.address, flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    serve()
