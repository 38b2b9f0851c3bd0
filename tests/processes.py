"""The command line in real processes, forked from one that has the slow imports behind it."""

import multiprocessing
import os
import sys
from pathlib import Path

CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload(["kgbuilder.cli", "kgbuilder.trials", "sentence_transformers", "langchain_openai"])


def start(*arguments, output="output.txt"):
    process = CONTEXT.Process(target=_main, args=(arguments, dict(os.environ), Path.cwd(), output), daemon=True)
    process.start()
    return process


def ended(process):
    process.join(300)
    return process.exitcode


def _main(arguments, environment, folder, output):
    from kgbuilder.cli import main
    from kgbuilder.ingestion import run

    run.BATCH_DOCUMENTS = 3  # Many small transactions, to be killed in and to collide.
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)
    with Path(output).open("a") as sys.stdout:
        sys.stderr, sys.argv = sys.stdout, ["kgbuilder", *map(str, arguments)]
        try:
            main()
        finally:
            sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__
