"""`pycuda.compiler`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from workbench.backends.context import Error
from workbench.compiler.kernel import names_in
from workbench.compiler.source.flattening import FlatSource, flattened
from workbench.compiler.source.text import without_instantiations
from workbench.core.job import Program
from workbench.programs.options import options_of
from workbench.programs.pycuda.errors import lacking
from workbench.programs.pycuda.functions import Function
from workbench.programs.pycuda.places import origins_of
from workbench.programs.pycuda.serving import Resource, call
from workbench.programs.session.calls import Failure
from workbench.programs.session.modules import Loaded, compiled
from workbench.programs.session.session import Session

_HEADERS = Path(__file__).parent.parent / "include"


class SourceModule(Resource):
    def __init__(
        self,
        source: str,
        nvcc: str = "nvcc",
        options: Sequence[str] | None = None,
        keep: bool = False,
        no_extern_c: bool = False,
        arch: str | None = None,
        code: str | None = None,
        cache_dir: object = None,
        include_dirs: Sequence[str] = (),
    ) -> None:
        super().__init__()
        chosen, origins = options_of({}, [*include_dirs, _HEADERS], options or ()), origins_of(source)
        flat = flattened(source, "", Path.cwd(), chosen.include_folders)
        flat = FlatSource(flat.text, tuple(each if each.file else origins[each.line - 1] for each in flat.origins))
        # Two modules from one text do not share their variables.
        text, instances = without_instantiations(flat.text)
        text += "\n" * self._owner.sources[flat.text]
        self._owner.sources[flat.text] += 1
        program = Program(text, chosen.defines, (), chosen.device_flags)

        def load(session: Session) -> Loaded:
            kernels, symbols = names_in(
                compiled(session.workspace, program, [], session.device.card, flat).compilation.ptx
            )
            return session.modules.load(replace(program, symbols=tuple(symbols)), [*kernels, *instances], flat)

        self._loaded = call("SourceModule", "cuModuleLoadDataEx", load)

    def get_function(self, name: str) -> Function:
        kernels = self._loaded.module.kernels

        def find(session: Session) -> Function:
            if own := next((own for own, each in kernels.items() if name in (own, each.entry)), None):
                return Function(session.modules.function(self._loaded, own))
            raise Failure(
                Error.SymbolNotFound, f"The module has no kernel {name}. It has: {', '.join(kernels) or 'none'}."
            )

        self._check_owner()
        return call("get_function", "cuModuleGetFunction", find)

    def get_texref(self, name: str) -> object:
        return lacking("compiler.SourceModule")("get_texref")

    def get_global(self, name: str) -> tuple[int, int]:
        def find(session: Session) -> tuple[int, int]:
            if symbol := self._loaded.symbols.get(name):
                return symbol.address, symbol.nbytes
            raise Failure(Error.SymbolNotFound, f"The module has no __device__ or __constant__ variable {name}.")

        self._check_owner()
        return call("get_global", "cuModuleGetGlobal", find)


DynamicSourceModule = SourceModule
__getattr__ = lacking("compiler")
