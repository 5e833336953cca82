"""A Ray that keeps to this machine, for rllib_ppo.py. With a cluster of your own, call `ray.init` instead.

RLlib starts Ray even when it has no remote workers. By default Ray then listens on the network, reports
usage, and asks cloud metadata servers what machine this is. Import this module before Ray.
"""

import os
import secrets
import tempfile
from contextlib import contextmanager

os.environ.update(
    RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",  # on every system, this means loopback only
    RAY_USAGE_STATS_ENABLED="0",
    RAY_ENABLE_AUTO_CONNECT="0",  # no other Ray starts unasked
    RAY_AUTH_MODE="token",
    RAY_AUTH_TOKEN=secrets.token_hex(),
)


@contextmanager
def running(cores=0):
    """Ray, with that many cores for remote workers."""
    import ray
    from ray._private import accelerators
    from ray._private.node import Node
    from ray.cluster_utils import Cluster

    # Both of these can query metadata servers, even with the dashboard and usage reports off.
    assert Node.start_api_server and accelerators.get_all_accelerator_resource_names
    Node.start_api_server = lambda *_, **__: None
    accelerators.get_all_accelerator_resource_names = list

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        os.environ["RAY_TMPDIR"] = folder
        cluster = Cluster()
        try:
            extras = {"include_dashboard": False, "include_log_monitor": False, "no_monitor": True}
            cluster.add_node(num_cpus=cores, node_ip_address="127.0.0.1", **extras)
            ray.init(cluster.address, logging_level="error")
            yield
        finally:
            ray.shutdown()
            cluster.shutdown()
