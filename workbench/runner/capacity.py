"""Notices a job that is too large, before anything is allocated or compiled."""

import math
from dataclasses import replace

import psutil

from workbench.core.card import Card
from workbench.core.job import Device, Job
from workbench.system.limits import how_to_raise, limits

# On the host a buffer is held by the notebook, by its file, and by the worker.
_HOST_COPIES = 3
_MOST_THREADS_OF_A_LAUNCH = 200_000_000


def too_long(source: str) -> str | None:
    if (nbytes := len(source.encode(errors="replace"))) <= limits.source_bytes:
        return None
    return f"The source has {nbytes:,} bytes, and the limit is {limits.source_bytes:,}. {how_to_raise('source_bytes')}"


def too_much_memory(job: Job, card: Card) -> str | None:
    """Why a job's arrays do not fit, completing the sentence "It", or None."""
    nbytes = sum(each.nbytes for each in job.buffers)
    needs = f"needs {_gigabytes(nbytes)} of arrays"
    if nbytes > limits.buffer_bytes:
        return f"{needs}; the limit is {_gigabytes(limits.buffer_bytes)}. {how_to_raise('buffer_bytes')}"
    if card.memory_bytes and 2 * nbytes > card.memory_bytes:
        return f"{needs}, and room for a copy; {card.name} has {_gigabytes(card.memory_bytes)}."
    on_host = _HOST_COPIES * sum(each.nbytes for each in job.buffers if each.fetch or not card.memory_bytes)
    if on_host > (total := psutil.virtual_memory().total):
        return f"{needs}, and {_gigabytes(on_host)} of the host's memory; this machine has {_gigabytes(total)}."
    return None


def refusal_of(job: Job, device: Device, card: Card, is_patient: bool) -> str | None:
    """Why any job is too large, or None. An operation has further checks, which can offer sizes."""
    if reason := too_long(job.launches[0].program.text):
        return reason
    if need := too_much_memory(job, card):
        share = 2
        while too_much_memory(_shrunk(job, share), card):
            share *= 2
        is_any_left = any(each.nbytes for each in _shrunk(job, share).buffers)
        return f"This launch {need}" + f" Arrays of 1/{share:,} the size would fit." * is_any_left
    for each in job.launches if device == "cpu" and not is_patient else ():
        is_legal = all(map(int.__le__, each.grid, card.grid)) and each.threads_per_block <= card.threads_per_block
        if is_legal and (threads := each.blocks * each.threads_per_block) > _MOST_THREADS_OF_A_LAUNCH:
            return (
                f"This is {threads:,} threads, and the emulator's limit is {_MOST_THREADS_OF_A_LAUNCH:,}. A grid of "
                f"{_MOST_THREADS_OF_A_LAUNCH // each.threads_per_block:,} blocks would fit. "
                "To wait anyway, give a timeout= in seconds."
            )
    return None


def _shrunk(job: Job, share: int) -> Job:
    buffers = (replace(each, shape=(math.prod(each.shape) // share,), spare_elements=0) for each in job.buffers)
    return replace(job, buffers=tuple(buffers))


def _gigabytes(nbytes: int) -> str:
    return f"{nbytes / 1e9:,.1f}".removesuffix(".0") + " GB" if nbytes >= 1e8 else f"{nbytes:,} bytes"
