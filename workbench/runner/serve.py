"""A worker's main program: `python -P -m workbench.runner.serve gpu|cpu SCRATCH_FOLDER`."""

import gc
import os
import queue
import shutil
import sys
import threading
import time
import traceback
from pathlib import Path
from typing import NoReturn, cast

import psutil

from workbench.core.finding import Rejected
from workbench.core.job import Device
from workbench.runner.channel import Channel, RemoteCall, Returned, WorkerFailed
from workbench.runner.host import Host, open_backend
from workbench.system.limits import limits
from workbench.system.processes import end_own_family
from workbench.system.progress import Progress

_SECONDS_BETWEEN_LIKE_REPORTS = 0.05
_GROWTH_WORTH_COLLECTING = 64 << 20


def main(device: Device, folder: Path) -> NoReturn:
    # Anything that prints, a kernel included, must not land among our messages.
    outgoing = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    # On Windows, loading a library can hang while a thread reads the standard input.
    incoming = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    channel = Channel(incoming, outgoing, folder)
    requests = queue.SimpleQueue[RemoteCall]()
    threading.Thread(target=_listen, args=(channel, requests, folder), daemon=True).start()
    last_report = ("", 0.0)

    def report(progress: Progress) -> None:
        nonlocal last_report
        now = time.monotonic()
        if progress.stage != last_report[0] or now - last_report[1] > _SECONDS_BETWEEN_LIKE_REPORTS:
            last_report = progress.stage, now
            channel.send(progress)

    try:
        host = Host(open_backend(device, report), report)
        channel.send(Returned(host.card()))
    except Exception as error:
        reason = error.findings[0].message if isinstance(error, Rejected) else f"{type(error).__name__}: {error}"
        channel.send(WorkerFailed(reason))
        threading.Event().wait()
    settled = _resident_bytes()
    while True:
        call = requests.get()
        vars(limits).update(call.limits)
        last_report = ("", 0.0)
        try:
            channel.send(Returned(call.function(host, *call.arguments)))
        except Rejected as rejection:
            channel.send(rejection)
        except Exception:
            channel.send(WorkerFailed(traceback.format_exc()))
        del call
        # A finished job's arrays hang in reference cycles, and Python collects by counting objects, not bytes.
        if (resident := _resident_bytes()) > settled + _GROWTH_WORTH_COLLECTING:
            gc.collect()
            settled = _resident_bytes()
        else:
            settled = min(settled, resident)


def _resident_bytes() -> int:
    return int(psutil.Process().memory_info().rss)


def _listen(channel: Channel, requests: queue.SimpleQueue[RemoteCall], folder: Path) -> NoReturn:
    """Ends the worker when its owner goes, even in the middle of a kernel or of a compile."""
    try:
        while True:
            requests.put(channel.receive())
    except EOFError:
        pass
    except Exception:
        traceback.print_exc()
    shutil.rmtree(folder, ignore_errors=True)
    end_own_family()


if __name__ == "__main__":
    try:
        main(cast(Device, sys.argv[1]), Path(sys.argv[2]))
    except EOFError:
        threading.Event().wait()  # the owner has gone, and the listener is clearing up
