"""A worker's main program: `python -P -m workbench.runner.serve gpu|cpu SCRATCH_FOLDER`."""

import os
import queue
import shutil
import signal
import sys
import threading
import time
import traceback
from pathlib import Path
from typing import Any, NoReturn

from workbench.model.finding import Rejected
from workbench.model.outcome import Progress
from workbench.runner.channel import Channel

_SECONDS_BETWEEN_LIKE_REPORTS = 0.05


def main(device: str, folder: Path) -> NoReturn:
    # Anything that prints, a kernel included, must not land among our messages.
    outgoing = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    channel = Channel(sys.stdin.buffer, outgoing, folder)
    requests: queue.SimpleQueue[tuple[str, dict[str, Any]]] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(channel, requests, folder), daemon=True).start()
    last_report = ("", 0.0)

    def report(progress: Progress) -> None:
        nonlocal last_report
        now = time.monotonic()
        if progress.stage != last_report[0] or now - last_report[1] > _SECONDS_BETWEEN_LIKE_REPORTS:
            last_report = progress.stage, now
            channel.send(("progress", progress))

    try:
        service = _service(device)
        channel.send(("result", service.card))
    except Exception as error:
        reason = error.findings[0].message if isinstance(error, Rejected) else f"{type(error).__name__}: {error}"
        channel.send(("error", reason))
        threading.Event().wait()
    while True:
        method, arguments = requests.get()
        last_report = ("", 0.0)
        try:
            channel.send(("result", getattr(service, method)(report=report, **arguments)))
        except Exception:
            channel.send(("error", traceback.format_exc()))
        del arguments


def _service(device: str) -> Any:
    if device == "gpu":
        from workbench.gpu.device import Gpu

        return Gpu()
    from workbench.emulator.device import Emulator

    return Emulator()


def _listen(channel: Channel, requests: "queue.SimpleQueue[Any]", folder: Path) -> NoReturn:
    """Ends the worker when its owner goes, even in the middle of a kernel or of a compile."""
    try:
        while True:
            requests.put(channel.receive())
    except EOFError:
        pass
    except Exception:
        traceback.print_exc()
    shutil.rmtree(folder, ignore_errors=True)
    if sys.platform != "win32":
        os.killpg(os.getpid(), signal.SIGKILL)
    os._exit(0)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
