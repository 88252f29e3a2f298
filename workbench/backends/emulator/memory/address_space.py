"""Which regions exist: for a whole job, and for one launch."""

import bisect
import itertools
from collections.abc import Sequence

import numpy as np

from workbench.backends.emulator.memory.regions import (
    FAR_SPACING,
    NEAR_SLOTS,
    NEAR_SPACING,
    SHARED_WINDOW,
    Region,
    slot_of,
    slots_of,
)
from workbench.backends.emulator.ptx.syntax import Name, Unsupported, Variable, type_bytes
from workbench.backends.emulator.ptx.values import constant
from workbench.compiler.mangling import variable_name
from workbench.core.job import Array, Buffer
from workbench.core.texture import Texture

# The driver's defaults.
_MALLOC_BYTES = 8 << 20
_RESERVED_SHARED_BYTES = 1024
GRID_WORKSPACE, SLACK = "#grid", "#slack"
LOCAL_MEMORY = "the thread's local memory"
# A card hands out memory in pages of twice this, and faults only beyond them.
SLACK_BYTES = 1 << 20


class Heap:
    """What outlives a launch: buffers, what malloc gave, and each module's __device__ and __constant__ variables."""

    def __init__(self, tracks_writes: bool, first_address: int = FAR_SPACING, serves_a_program: bool = False) -> None:
        self._addresses = itertools.count(first_address, FAR_SPACING)
        self._reserved: dict[object, int] = {}
        self.serves_a_program, self.textures = serves_a_program, dict[int, Texture]()
        self._modules: dict[object, dict[str, Region]] = {}
        self.tracks_writes = tracks_writes
        self.allocations: dict[int, Region] = {}
        self.allocated_bytes = 0
        self.buffers: dict[str, Region] = {}
        self.symbols: Sequence[Buffer] = ()
        self.symbol_regions: dict[str, Region] = {}

    def allocate(self, buffer: Buffer) -> None:
        region = Region(buffer.name, "global", self.address_of(buffer.name), buffer.nbytes, buffer.shape)
        buffer = buffer.linked(self.address_of)
        region.itemsize, region.starts_written = buffer.dtype.itemsize, buffer.contents is not None
        region.fill(b"" if buffer.contents is None else buffer.contents.reshape(-1).view(np.uint8))
        region.track_writes(self.tracks_writes)
        if self.tracks_writes and buffer.unwritten is not None:
            region.unwritten = np.pad(buffer.unwritten, (0, len(region.data) - len(buffer.unwritten)))
        self.buffers[buffer.name] = region

    def set_symbols(self, regions: dict[str, Region]) -> None:
        """Gives the job's symbols their contents, the first time that a module with them is loaded."""
        for symbol in self.symbols:
            if symbol.name in regions and symbol.name not in self.symbol_regions:
                region = self.symbol_regions[symbol.name] = regions[symbol.name]
                if symbol.contents is not None:
                    region.data[: symbol.nbytes] = symbol.contents.reshape(-1).view(np.uint8)

    def new_address(self) -> int:
        return next(self._addresses)

    def address_of(self, key: object) -> int:
        """An address that is the same whenever this is asked, such as a buffer's or a function's."""
        if key not in self._reserved:
            self._reserved[key] = self.new_address()
        return self._reserved[key]

    def variables_of(self, module: object) -> dict[str, Region]:
        return self._modules.setdefault(module, {})


class Memory:
    """The regions and symbols of one launch."""

    def __init__(self, heap: Heap, module: object, stack_bytes: int, packs_shared: bool = False) -> None:
        """`packs_shared` gives shared variables the small addresses of a card, which wgmma's descriptors need."""
        self._packed_slots = [0] if packs_shared else []
        self._heap, self._variables = heap, heap.variables_of(module)
        self._module, self.textures, self._slack = module, heap.textures, dict[Region, Region]()
        self.serves_a_program = heap.serves_a_program
        self._near_addresses = iter(range(NEAR_SPACING, NEAR_SLOTS * NEAR_SPACING, NEAR_SPACING))
        self.regions = {region.base: region for region in heap.buffers.values()} | heap.allocations
        self.symbols: dict[str, int] = {}
        self.functions: dict[int, str] = {}
        self.shared: list[Region] = []
        self.stack = self._add_near(LOCAL_MEMORY, "local", stack_bytes)

    def slot_of(self, address: int) -> int:
        """The key in `regions` of the one that an address lies in, or has strayed from."""
        if self._packed_slots and 0 <= address < SHARED_WINDOW:
            return self._packed_slots[bisect.bisect(self._packed_slots, address) - 1]
        return slot_of(address)

    def slots_of(self, addresses: Array) -> Array:
        if not self._packed_slots:
            return slots_of(addresses)
        packed = np.take(self._packed_slots, np.searchsorted(self._packed_slots, addresses, "right") - 1)
        return np.where((addresses >= 0) & (addresses < SHARED_WINDOW), packed, slots_of(addresses))

    def add_function(self, name: str) -> None:
        self.symbols[name] = self._heap.address_of((self._module, name))
        self.functions[self.symbols[name]] = name

    def add_parameter(self, variable: Variable, label: str, raw: bytes) -> None:
        region = Region(label, "param", self._heap.address_of((self._module, variable.name)), variable.nbytes)
        region.fill(raw)
        self._add(variable.name, region)

    def add_variables(self, variables: list[Variable], dynamic_shared_bytes: int) -> None:
        self._add_shared([each for each in variables if each.space == "shared"], dynamic_shared_bytes)
        lasting = [each for each in variables if each.space in ("global", "const")]
        new = [each for each in lasting if each.name not in self._variables]
        for each in new:
            self._variables[each.name] = Region(
                variable_name(each.name), each.space, self._heap.new_address(), each.nbytes, variable=each
            )
        for each in lasting:
            self._add(each.name, self._variables[each.name])
        for each in new:
            self._variables[each.name].fill(self._initial_bytes(each))

    def add_reserved_shared(self, symbol: str) -> None:
        """The driver's part of a block's shared memory, where groups wider than a warp keep their state."""
        self.shared.append(self._add_near("memory that the driver reserves", "shared", _RESERVED_SHARED_BYTES))
        self.shared[-1].starts_written = True
        self.symbols[symbol] = self.shared[-1].base

    def add_grid_workspace(self) -> None:
        """What the driver gives a cooperative launch, whose blocks count themselves in it at each grid.sync()."""
        region = Region("the grid's barrier", "global", self._heap.address_of(GRID_WORKSPACE), 8)
        region.allocate()
        self._add(GRID_WORKSPACE, region)

    def slack_of(self, region: Region) -> Region | None:
        """The memory round a program's buffer, which a card lets a kernel stray into."""
        is_near_others = not region.is_freed or any(each.size for each in self._heap.buffers.values())
        if not (self.serves_a_program and region.key in self._heap.buffers and is_near_others):
            return None
        if region not in self._slack:
            self._slack[region] = Region(SLACK, "global", 0, 2 * SLACK_BYTES)
            self._slack[region].allocate()
        return self._slack[region]

    def allocate(self, name: str, size: int) -> int:
        """malloc: a new region's address, or zero where the heap is full."""
        heap = self._heap
        if heap.allocated_bytes + size > _MALLOC_BYTES:
            return 0
        region = Region(name, "global", heap.new_address(), size, starts_written=False)
        region.allocate()
        region.track_writes(heap.tracks_writes)
        heap.allocations[region.base] = self.regions[region.base] = region
        heap.allocated_bytes += size
        return region.base

    def free(self, address: int) -> bool:
        """Free an allocation, if it is one. Its region stays, empty, to explain a later access."""
        region = self._heap.allocations.get(address)
        if region is None or region.is_freed:
            return False
        self._heap.allocated_bytes -= region.size
        region.size, region.is_freed, region.views, region.unwritten = 0, True, {}, None
        return True

    def start_batch(self, blocks: int, lanes: int) -> None:
        self.stack.allocate(lanes if self.stack.size else 1)
        self.stack.track_writes(False)
        for region in self.shared:
            region.allocate(blocks)
            region.track_writes(False)

    def _add_shared(self, variables: list[Variable], dynamic_bytes: int) -> None:
        # Each keeps the offset it has when packed as on a card, which decides its alignment and banks.
        offset = 0
        for each in variables:
            if not each.is_extern:
                offset += -offset % each.alignment
                self.shared.append(self._add_near(variable_name(each.name), "shared", each.nbytes, offset, each))
                self.symbols[each.name] = self.shared[-1].base
                offset += each.nbytes
        if dynamic := [each for each in variables if each.is_extern]:
            offset += -offset % max(each.alignment for each in dynamic)
            name = f"{variable_name(dynamic[0].name)} (dynamic)"
            self.shared.append(self._add_near(name, "shared", dynamic_bytes, offset, dynamic[0]))
            self.symbols |= {each.name: self.shared[-1].base for each in dynamic}

    def _add_near(self, name: str, space: str, size: int, offset: int = 0, variable: Variable | None = None) -> Region:
        slot = next(self._near_addresses, None)
        if slot is None:
            raise Unsupported(f"a kernel with more than {NEAR_SLOTS - 2} shared variables")
        if self._packed_slots and variable:
            slot, offset = _RESERVED_SHARED_BYTES + offset, 0
            self._packed_slots.append(slot)
        self.regions[slot] = Region(name, space, slot + offset, size, variable=variable, starts_written=False)
        return self.regions[slot]

    def _add(self, symbol: str, region: Region) -> None:
        self.regions[region.base] = region
        self.symbols[symbol] = region.base

    def _initial_bytes(self, variable: Variable) -> bytes:
        size = type_bytes(variable.type)
        return b"".join(
            (self.symbols[value.text] + value.offset).to_bytes(8, "little")[:size]
            if isinstance(value, Name)
            else constant(value, variable.type).tobytes()
            for value in variable.initial
        )
