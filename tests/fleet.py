"""Real worker processes. They are forked from a server that has the libraries loaded, to start quickly."""

import multiprocessing
import os
import sys
from contextlib import suppress

PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(
    ["nightclerk.cli", "nightclerk.runtime.workers.worker", "nightclerk.execution.tool", "httpx"]
)


def _work(environment, project):
    from nightclerk.cli import main

    os.environ.clear()
    os.environ.update(environment)
    sys.argv = ["nightclerk", "worker", "--project", str(project)]
    main()


class Fleet:
    def __init__(self, project):
        self.project = project
        self.workers = []

    def start(self, count=1, project=None):
        for _ in range(count):
            self.workers.append(PROCESSES.Process(target=_work, args=(dict(os.environ), project or self.project)))
            self.workers[-1].start()
        return self.workers[-1]

    def by_pid(self, pid):
        return next(worker for worker in self.workers if worker.pid == pid)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for worker in self.workers:
            with suppress(ProcessLookupError):
                worker.kill()
            worker.join()
