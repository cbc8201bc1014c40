"""A PostgreSQL server of one's own, on a free loopback port."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

# Debian keeps the server's programs off the path.
_FOLDERS = [os.environ.get("PATH", ""), *map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True))]
PG_CTL = shutil.which("pg_ctl", path=os.pathsep.join(_FOLDERS))
PASSWORD = "s3cret-word"


@contextmanager
def postgresql():
    """Run a server, and give its URL."""
    user = "postgres" if os.geteuid() == 0 else None  # The server refuses to run as root.
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, user)

        def control(*arguments):
            subprocess.run([PG_CTL, "-D", "data", "-s", *arguments], cwd=folder, user=user, check=True)

        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        control("initdb", "-o", "-U kbqa -A password --pwfile password -E UTF8 --no-locale --no-sync")
        control("start", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k {folder} -c fsync=off")
        try:
            yield f"postgresql://kbqa:{PASSWORD}@127.0.0.1:{port}/postgres"
        finally:
            control("stop", "-m", "immediate")
