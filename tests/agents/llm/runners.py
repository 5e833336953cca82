"""Another library's command, in a process that can reach only loopback, and that must leave nothing running.

As a script, it calls the command once for each list of arguments: `python runners.py MODULE:FUNCTION JSON`.
"""

import json
import os
import pkgutil
import subprocess
import sys
from pathlib import Path

import pytest
from platformdirs import user_cache_dir

REACHED = "reached.txt"
LOOPBACK = {"127.0.0.1", "::1"}
PROGRAMS = {"git", "uname"}  # the libraries note the commit and the system that they run on


def run_all(command, runs, folder, server):
    """The folder is also the home, so that the library finds none of the developer's keys or settings."""
    kept = ("PATH", "PYTHONPATH", "OMP_NUM_THREADS", "OPENAI_BASE_URL", "SYSTEMROOT")
    variables = {name: os.environ[name] for name in kept if name in os.environ} | {
        "HOME": str(folder),
        "USERPROFILE": str(folder),
        "OPENAI_API_KEY": "none",
        "NUMBA_CACHE_DIR": os.environ.get("NUMBA_CACHE_DIR") or user_cache_dir("tatemae"),
    }
    script = [sys.executable, "-P", __file__, command, json.dumps(runs)]
    with (folder / "output.txt").open("w") as output:
        process = subprocess.Popen(
            script, cwd=folder, env=variables, stdout=output, stderr=output, start_new_session=True
        )
    assert process.wait() == 0, (folder / "output.txt").read_text()[-5000:]
    reached = set((folder / REACHED).read_text().splitlines())
    assert f"127.0.0.1 {server.server_port}" in reached
    assert {line.split()[0] for line in reached} <= LOOPBACK | PROGRAMS
    if os.name == "posix":
        with pytest.raises(ProcessLookupError):
            os.killpg(process.pid, 0)


def _watch(event, arguments):
    """Note each address that is used and each program that is started. Refuse any address but loopback."""
    if event == "subprocess.Popen":
        place = (Path(arguments[1][0]).name,)
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        place = arguments[:2]
    elif event in ("socket.connect", "socket.bind", "socket.sendto") and isinstance(arguments[1], tuple):
        place = arguments[1]
    else:
        return
    place = [each.decode() if isinstance(each, bytes) else each for each in place]
    with Path(os.environ["HOME"], REACHED).open("a") as reached:
        print(*place, file=reached)
    if event.startswith("socket.") and place[0] not in LOOPBACK:
        raise OSError(f"a test may not reach {place}")


if __name__ == "__main__":
    sys.addaudithook(_watch)
    main = pkgutil.resolve_name(sys.argv[1])
    for arguments in json.loads(sys.argv[2]):
        sys.argv[1:] = arguments
        try:
            main()
        except SystemExit as ended:
            if ended.code:
                raise
