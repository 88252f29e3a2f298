"""Measures the time model's constants on the card at hand, with the kernels in kernels/calibration."""

import functools
import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from workbench.backends.plan import Plan
from workbench.core.attributes import ATTRIBUTES
from workbench.core.card import SECTOR_BYTES, WARP, Card
from workbench.core.job import Argument, Buffer, Job, Launch, Pointer, Program
from workbench.core.profile import Profile, Rates
from workbench.runner.host import Host
from workbench.runner.workspace import Workspace
from workbench.system.folders import KERNELS

_SECONDS = 20.0
_THREADS = 256
_MMA = (7, 5)
_IN_L2, _IN_DRAM = 1 << 20, 1 << 29
_X, _OUT = Pointer("x"), Pointer("out")
# L1 with its shared memory, which no call reports, by what a multiprocessor may have of the latter. In KiB.
_L1 = {64: 96, 96: 128, 100: 128, 164: 192, 228: 256}


class Calibration:
    def __init__(self, workspace: Workspace, card: Card) -> None:
        self._workspace, self._card = workspace, card
        self._full = card.multiprocessors * card.threads_per_multiprocessor // _THREADS
        """The blocks that fill the card once."""
        self._clock = 1 / self._us_a_round("launches", "spin", 1, 1, [], 200_000)

    def profile(self) -> Profile:
        card = self._card
        self._workspace.call(_SECONDS, Host.open_context)
        l2_bytes = self._workspace.call(_SECONDS, Host.in_context, "attribute", ATTRIBUTES["L2_CACHE_SIZE"][0])
        assert isinstance(l2_bytes, int)
        shared = card.shared_bytes_per_multiprocessor >> 10
        rates = {**self._launches(), **self._pipes(), **self._on_chip(), **self._off_chip()}
        rates |= self._under_load(rates)
        sizes = {"l1_bytes": _L1.get(shared, shared) << 10, "l2_bytes": l2_bytes}
        if wrong := [name for name, each in rates.items() if not 0 < each < math.inf]:
            raise ValueError(f"{wrong[0]} could not be measured. Try again while nothing else uses the card.")
        return Profile(card, Rates(cycles_per_us=self._clock, **rates, **sizes), is_measured=True)

    def _launches(self) -> dict[str, float]:
        card = self._card

        def cycles_alone(threads: int) -> float:
            """With all the shared memory, a block has its multiprocessor to itself."""
            each = card.multiprocessors
            return self._clock * _slope(
                lambda n: self._us("launches", "nothing", n * each, threads, [], shared=card.shared_bytes_per_block),
                200,
            )

        narrow, wide = cycles_alone(WARP), cycles_alone(32 * WARP)
        return {
            "launch_us": self._us("launches", "nothing", 1, WARP, []),
            "next_launch_us": _slope(lambda n: self._us("launches", "nothing", 1, WARP, [], times=n), 8),
            "fetch_us": _slope(
                lambda n: self._us("launches", f"straight<{n}>", 1, WARP, [_OUT, np.float32(0.5)]), 1024
            ),
            "blocks_per_us": 1 / _slope(lambda n: self._us("launches", "nothing", n, WARP, []), 200_000),
            "block_cycles": narrow,
            "warp_cycles": max(0.1, (wide - narrow) / 31),
            "barrier_latency": self._clock * self._us_a_round("launches", "barriers", 1, _THREADS, [], 4096),
        }

    def _pipes(self) -> dict[str, float]:
        rates = {"issue_cycles": 0.25}  # four schedulers, since the V100
        arguments: list[Argument] = [_OUT, np.float32(0.5)]
        for pipe in ("Float", "Integer", "Double", "Special", *["Tensor"] * (self._card.capability >= _MMA)):
            rates[f"{pipe.lower()}_cycles"] = self._cycles_a_warp("pipes", f"repeat<{pipe}, 8>", arguments) / 8
        rates.setdefault("tensor_cycles", rates["float_cycles"] * 2048 / WARP)  # as ordinary multiply-adds
        for pipe in ("Float", "Double", "Special"):
            rates[f"{pipe.lower()}_latency"] = self._latency("pipes", f"repeat<{pipe}, 1>", arguments, 16384)
        return rates

    def _on_chip(self) -> dict[str, float]:
        return {
            "wavefront_cycles": self._cycles_a_warp("on_chip", "read_shared", [_OUT]),
            "l1_cycles": self._cycles_a_warp("on_chip", "read_l1<false>", [_X, _OUT]),
            "tag_cycles": self._cycles_a_warp("on_chip", "read_l1<true>", [_X, _OUT]) / WARP,
            "shared_atomic_cycles": self._cycles_a_warp("on_chip", "add_shared<int>", [_OUT, np.int32(2)]) / 4,
            "shared_swap_cycles": self._cycles_a_warp("on_chip", "add_shared<float>", [_OUT, np.float32(2)]) / 4,
            "shared_latency": self._latency("on_chip", "chase_shared", [_OUT], 4096),
        }

    def _off_chip(self) -> dict[str, float]:
        def lanes_a_us(kernel: str, window: int, rounds: int, blocks: int = self._full) -> float:
            arguments: list[Argument] = [_X, _OUT, np.uint32(window // (16 if "read" in kernel else 4) - 1)]
            nbytes = max(window, _IN_L2)
            return blocks * _THREADS / self._us_a_round("off_chip", kernel, blocks, _THREADS, arguments, rounds, nbytes)

        def latency(kernel: str, window: int, rounds: int) -> float:
            return self._latency(
                "off_chip", kernel, [_X, _OUT, np.uint32(window // 4 - 1)], rounds, max(window, _IN_L2)
            )

        def copying(packs: int) -> float:
            return self._us("off_chip", "copy", packs // _THREADS, _THREADS, [_X, np.uint32(packs)], nbytes=_IN_DRAM)

        one_each = self._us_a_round("off_chip", "read<false>", 1, 1024, [_X, _OUT, np.uint32(_IN_L2 // 16 - 1)], 256)
        return {
            "port_cycles": self._clock * one_each / (1024 * 16 / SECTOR_BYTES),
            "l1_latency": latency("chase<false>", 1 << 13, 4096),
            "l2_latency": latency("chase<true>", 1 << 15, 2048),
            "dram_latency": latency("chase<true>", 1 << 24, 1024),
            "l2_read_sectors": lanes_a_us("read<false>", 2 * _IN_L2, 128) * 16 / SECTOR_BYTES,
            "l2_read_requests": lanes_a_us("read<true>", 2 * _IN_L2, 32),
            "l2_write_sectors": lanes_a_us("write<false>", 2 * _IN_L2, 128) * 4 / SECTOR_BYTES,
            "l2_write_requests": lanes_a_us("write<true>", 2 * _IN_L2, 32),
            "atomic_sectors": lanes_a_us("add<true>", 2 * _IN_L2, 32),
            "line_atomics": lanes_a_us("add<false>", 4, 8, blocks=64),
            "dram_bytes": 2 * 16 / _slope(copying, _IN_DRAM // 64),
            "scattered_dram_bytes": lanes_a_us("read<true>", _IN_DRAM, 16) * 2 * SECTOR_BYTES,
        }

    def _under_load(self, rates: Mapping[str, float]) -> dict[str, float]:
        """What is left of some times, once the other rates have explained what they can."""
        half, idle = np.uint32(_IN_DRAM // 8), rates["dram_latency"] / self._clock

        def copying(blocks: int, rounds: int) -> float:
            return self._us(
                "off_chip", "copy_in_turns", blocks, _THREADS, [_X, half, np.int32(rounds)], nbytes=_IN_DRAM
            )

        def reading(rounds: int) -> float:
            arguments: list[Argument] = [_X, _OUT, np.uint32(_IN_DRAM // 16 - 1), np.int32(rounds)]
            return self._us("off_chip", "read<false>", self._full, _THREADS, arguments, nbytes=_IN_DRAM)

        alone, crowded = (_slope(functools.partial(copying, blocks), 64) for blocks in (1, self._full // 2))
        busy = min(0.9, self._full // 2 * _THREADS * 8 / crowded / rates["dram_bytes"])
        rounds = _IN_DRAM // 32 // (self._full * _THREADS)
        first = copying(self._card.multiprocessors, 1) - rates["launch_us"] - idle
        per_round = _slope(reading, rounds)
        extra = reading(rounds) - rounds * per_round - rates["launch_us"] - first
        return {
            "first_access_us": max(0.01, first),
            "crowding": max(0.01, (crowded / alone - 1) * (1 - busy) / busy),
            "dirty_bytes": max(1, extra * rates["dram_bytes"]),
        }

    def _cycles_a_warp(self, file: str, kernel: str, arguments: Sequence[Argument]) -> float:
        """What a multiprocessor that is full spends on one round of one warp."""
        warps = self._card.threads_per_multiprocessor // WARP
        return self._clock * self._us_a_round(file, kernel, self._full, _THREADS, arguments, 512) / warps

    def _latency(
        self, file: str, kernel: str, arguments: Sequence[Argument], rounds: int, nbytes: int = _IN_L2
    ) -> float:
        return self._clock * self._us_a_round(file, kernel, 1, WARP, arguments, rounds, nbytes)

    def _us_a_round(
        self,
        file: str,
        kernel: str,
        blocks: int,
        threads: int,
        arguments: Sequence[Argument],
        rounds: int,
        nbytes: int = 4 * _IN_L2,
    ) -> float:
        return _slope(
            lambda n: self._us(file, kernel, blocks, threads, [*arguments, np.int32(n)], nbytes=nbytes), rounds
        )

    def _us(
        self,
        file: str,
        kernel: str,
        blocks: int,
        threads: int,
        arguments: Sequence[Argument],
        shared: int = 0,
        times: int = 1,
        nbytes: int = 4,
    ) -> float:
        self._workspace.monitor.announce(f"Timing {kernel}")
        program = Program((KERNELS / "calibration" / f"{file}.cu").read_text(encoding="utf-8"))
        launch = Launch(program, kernel, (blocks, 1, 1), (threads, 1, 1), tuple(arguments), shared)
        element = np.dtype("u4" if kernel.startswith("chase<") else "f4")
        zeros = Buffer("x", (0,), element, np.zeros(0, element), spare_elements=nbytes // 4, fetch=False)
        job = Job((zeros, Buffer("out", (1,), np.dtype("f4"), fetch=False)), (launch,) * times)
        if not (outcome := self._workspace.call(_SECONDS, Host.execute, job, Plan(_SECONDS))).completed:
            raise ValueError(f"The microbenchmark {kernel} failed. {outcome.findings[0]}")
        return self._workspace.call(_SECONDS, Host.time, math.inf)[0].median_us


def _slope(us_at: Callable[[int], float], amount: int) -> float:
    """The time of one more unit of work. What a launch and a cold cache cost falls out."""
    return max(1e-9, us_at(2 * amount) - us_at(amount)) / amount
