"""A network's work as a list of operations on named buffers."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from workbench.core.operation import Operation, Values
from workbench.networks.choosing import Keywords
from workbench.ops.catalogue import operations

Shape = tuple[int, ...]
"""Of one sample."""


@dataclass(frozen=True)
class Stage:
    layer: int | None
    """None for the loss."""
    role: str
    operation: Operation
    sizes: Values
    buffers: Mapping[str, str]
    """The network's name for each of the operation's inputs and outputs."""
    asked: Keywords = field(default_factory=dict)
    """What its layer asks of its kernel."""


@dataclass(frozen=True)
class LayerContext:
    """A layer's place in a network. Its buffers are named after that: 0.w, and 0.dw for the gradient."""

    layer: int
    batch: int
    takes: Shape
    gives: Shape

    def own(self, name: str) -> str:
        return f"{self.layer}.{name}"

    def before(self, name: str) -> str:
        return f"{self.layer - 1}.{name}"

    def stage(self, role: str, operation: str, sizes: Values, asked: Keywords | None = None, **renamed: str) -> Stage:
        """A stage of this layer. Its x is the y of the layer before, and likewise dx, m_x and v_x."""
        found = operations[operation]
        buffers = {
            name: self.before(f"{name[:-1]}y") if name.endswith("x") else self.own(name)
            for name in (*found.inputs, *found.outputs)
        }
        # The means are the values that an ordinary pass would carry.
        buffers = {name: buffer.replace(".m_", ".") for name, buffer in buffers.items()}
        return Stage(self.layer, role, found, sizes, buffers | renamed, asked or {})


INPUT, INPUT_VARIANCE, TARGET, LOSS, RATE = "-1.y", "-1.v_y", "target", "loss", "rate"
