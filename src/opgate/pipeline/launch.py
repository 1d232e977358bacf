"""What a job's script does: have the run's job server do the job, or else do it itself.

This imports next to nothing, since to spare the imports is the server's purpose.
"""

import marshal
import os
import socket
import sys

SOCKET = "jobs"  # in the run's folder
TAKEN = b"."


def job(name: str) -> None:
    """`name` is a function of `jobs`."""
    if (status := _served(name)) is not None:
        sys.exit(status)
    from opgate.pipeline import jobs

    jobs.main(name)


def _served(name: str) -> int | None:
    """The job's exit status, or None if no server has taken it, as on a cluster's node."""
    if not hasattr(socket, "send_fds"):
        return None
    with socket.socket(socket.AF_UNIX) as server, server.makefile("rb") as replies:
        try:
            server.connect(f"{sys.argv[1]}/{SOCKET}")
            socket.send_fds(server, [TAKEN], [0, 1, 2])
            server.sendall(marshal.dumps((name, sys.argv, dict(os.environ), os.getcwd())))  # noqa: PTH109
            if replies.read(1) != TAKEN:
                return None
        except OSError:
            return None
        try:
            return (replies.read(1) or b"\1")[0]
        except KeyboardInterrupt:
            return 130
