"""A Dask scheduler and its workers on loopback, each a process with a folder and an environment of its own."""

import asyncio
import json
import os
import time
from pathlib import Path

from distributed import Client, Scheduler, Worker

from tests.processes import CONTEXT

_LOOPBACK = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}


class Cluster:
    def __init__(self, folder):
        self.folder, self.workers = folder, []
        file = folder / "scheduler.json"
        self.scheduler = self._start(Scheduler, {}, port=0, scheduler_file=str(file))
        while not (file.exists() and file.read_text().rstrip().endswith("}")):
            assert self.scheduler.is_alive()
            time.sleep(0.05)
        self.address = json.loads(file.read_text())["address"]

    def add_workers(self, count, *, threads=1, keys=True):
        wanted = ("OPENAI_",) if keys else ()
        environment = {name: value for name, value in os.environ.items() if name.startswith(wanted)}
        self.workers += [self._start(Worker, environment, self.address, nthreads=threads) for _ in range(count)]
        with self.client() as client:
            client.wait_for_workers(sum(worker.is_alive() for worker in self.workers), timeout=120)

    def client(self):
        return Client(self.address, set_as_default=False)

    def close(self):
        for process in (*self.workers, self.scheduler):
            process.kill()
            process.join()

    def _start(self, kind, environment, *arguments, **options):
        folder = self.folder / str(len(list(self.folder.iterdir())))
        folder.mkdir()
        process = CONTEXT.Process(target=_serve, args=(kind, folder, environment, arguments, options), daemon=True)
        process.start()
        return process


def _serve(kind, folder, environment, arguments, options):
    for name in [name for name in os.environ if name.startswith(("NEO4J_", "KGBUILDER_", "OPENAI_"))]:
        del os.environ[name]
    os.environ.update(environment)
    os.chdir(folder)

    async def serve():
        scratch = {"local_directory": str(Path.cwd())} if kind is Worker else {}
        async with kind(*arguments, **_LOOPBACK, **scratch, **options) as node:
            await node.finished()

    asyncio.run(serve())
