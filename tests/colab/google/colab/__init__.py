"""A stand-in for what Colab adds to a kernel. Like Colab's page, it loses what a thread sends to a widget."""

import threading
from pathlib import Path

from google.colab import output

__all__ = ["output"]


def load_ipython_extension(shell):
    send = shell.kernel.session.send

    def send_unless_from_a_thread(stream, message, *arguments, **options):
        kind = message if isinstance(message, str) else message["header"]["msg_type"]
        if threading.current_thread() is threading.main_thread() or not ("comm_" in kind or "display_data" in kind):
            return send(stream, message, *arguments, **options)
        with Path("lost.txt").open("a") as lost:
            print(kind, file=lost)
        return None

    shell.kernel.session.send = send_unless_from_a_thread
