"""The instruction families. Importing one registers its decoders."""

from workbench.backends.emulator.instructions import (  # noqa: F401
    async_copy,
    atomic,
    barrier,
    bits,
    call,
    compare,
    control,
    convert,
    floating,
    integer,
    matrix,
    mbarrier,
    move,
    transfer,
    warp,
)
