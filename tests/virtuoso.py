"""A Virtuoso server of one's own, on free loopback ports, with all its files in one folder."""

import shutil
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode

SERVER, CLIENT = shutil.which("virtuoso-t"), shutil.which("isql-vt")
INSTALLED = bool(SERVER and CLIENT)

_SETTINGS = """
[Database]
DatabaseFile = virtuoso.db
ErrorLogFile = virtuoso.log
LockFile = virtuoso.lck
TransactionFile = virtuoso.trx
xa_persistent_file = virtuoso.pxa
TempStorage = TempDatabase
[TempDatabase]
DatabaseFile = virtuoso-temp.db
TransactionFile = virtuoso-temp.trx
[Parameters]
ServerPort = 127.0.0.1:{sql_port}
DisableUnixSocket = 1
CaseMode = 2
CheckpointInterval = 0
SchedulerInterval = 0
DirsAllowed = .
NumberOfBuffers = {buffers}
MaxDirtyBuffers = {dirty_buffers}
MaxQueryMem = 1G
ThreadsPerQuery = 2
[HTTPServer]
ServerPort = 127.0.0.1:{http_port}
ServerRoot = .
MaxClientConnections = 10
ServerThreads = 10
HTTPThreadSize = 280000
Charset = UTF-8
[SPARQL]
ResultSetMaxRows = {max_rows}
MaxQueryExecutionTime = 60
"""


@dataclass(frozen=True)
class Virtuoso:
    folder: Path
    sql_port: int
    http_port: int
    pid: int

    def url(self, graph=None):
        """The SPARQL endpoint, for one graph or for all of them."""
        query = "?" + urlencode({"default-graph-uri": graph}) if graph else ""
        return f"http://127.0.0.1:{self.http_port}/sparql{query}"

    def sql(self, *statements):
        """Run statements as the administrator, and give what they print."""
        command = [CLIENT, f"127.0.0.1:{self.sql_port}", "dba", "dba", "VERBOSE=OFF", "BANNER=OFF", "PROMPT=OFF"]
        script = "".join(f"{statement};\n" for statement in statements)
        done = subprocess.run(command, input=script, capture_output=True, text=True, check=True)
        # The client exits with success whatever became of the statements.
        if "*** Error" in done.stdout + done.stderr:
            raise RuntimeError(done.stdout + done.stderr)
        return done.stdout.strip()

    def bulk_load(self, files, graph="http://example.org/graph"):
        """Load RDF files, plain or gzipped, with Virtuoso's bulk loader, and write them to disk."""
        # The server reads only under its own folder.
        inbox = self.folder / f"load-{time.monotonic_ns()}"
        inbox.mkdir()
        for number, file in enumerate(map(Path, files)):
            (inbox / f"{number}-{file.name}").symlink_to(file.resolve(strict=True))
        self.sql(f"ld_dir('{inbox.name}', '*', '{graph}')", "rdf_loader_run()", "checkpoint")
        if faults := self.sql("SELECT ll_file, ll_error FROM DB.DBA.load_list WHERE ll_error IS NOT NULL"):
            raise RuntimeError(faults)

    def index_text(self):
        """Build the text index behind `bif:contains`, over all that has been loaded."""
        self.sql("DB.DBA.RDF_OBJ_FT_RULE_ADD(null, null, 'all')", "DB.DBA.VT_INC_INDEX_DB_DBA_RDF_OBJ()")


def _free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


@contextmanager
def virtuoso(folder, *, buffers=10_000, max_rows=10_000):
    """Run a server in `folder`, with `buffers` pages of 8 kB for a cache. It cuts results at `max_rows`."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    sql_port, http_port = _free_ports(2)
    settings = _SETTINGS.format(
        sql_port=sql_port, http_port=http_port, buffers=buffers, dirty_buffers=buffers * 3 // 4, max_rows=max_rows
    )
    (folder / "virtuoso.ini").write_text(settings)
    log = folder / "console.log"
    with log.open("w") as output:
        command = [SERVER, "+foreground", "+configfile", "virtuoso.ini"]
        server = subprocess.Popen(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + 180
        while "Server online at" not in log.read_text():
            if server.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"Virtuoso did not start:\n{log.read_text()}")
            time.sleep(0.1)
        yield Virtuoso(folder, sql_port, http_port, server.pid)
    finally:
        server.kill()
        server.wait()
