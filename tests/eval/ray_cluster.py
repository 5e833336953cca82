"""Two Ray nodes on loopback. It prints their address and their `ray://` one, and stops them when its standard
input closes. Its argument is a folder.
"""

import os
import secrets
import socket
import sys

# Without the first, Ray looks for the address that routes to the internet, and listens on it.
LOOPBACK_ONLY = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}
# Ray reads its token once in a process, so all the clusters that one test process joins must share it.
TOKEN = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex()}

if __name__ == "__main__":
    os.environ.update(LOOPBACK_ONLY, RAY_TMPDIR=sys.argv[1])
    from ray._private import accelerators
    from ray._private.node import Node
    from ray.cluster_utils import Cluster
    from ray.util.client.server import server

    # Both of these can query cloud metadata servers, even with the dashboard and usage reports off.
    assert Node.start_api_server and accelerators.get_all_accelerator_resource_names
    Node.start_api_server = lambda *_, **__: None
    accelerators.get_all_accelerator_resource_names = list

    host, cluster = "127.0.0.1", Cluster()
    node = {"num_cpus": 1, "node_ip_address": host, "include_log_monitor": False}
    cluster.add_node(include_dashboard=False, no_monitor=True, **node)
    cluster.add_node(**node)
    with socket.create_server((host, 0)) as free:
        port = free.getsockname()[1]
    serving = server.serve(host, port, server.create_ray_handler(cluster.address, None))
    print(cluster.address, f"ray://{host}:{port}", flush=True)
    sys.stdin.read()
    cluster.shutdown()
