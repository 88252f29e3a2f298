"""The kinds of layer. A layer is a description: the network that holds it holds its weights."""

import math
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

from workbench.core.operation import Values, pack_widths
from workbench.networks.choosing import Asked, Keywords, checked_keywords
from workbench.networks.stages import LayerContext, Shape, Stage
from workbench.ops.catalogue import operations
from workbench.ops.sizes import checked_values


class Layer:
    _operations: ClassVar[Mapping[str, str]]
    """For each role whose kernel may be chosen."""
    _SIZES: ClassVar[tuple[str, ...]] = ()

    def __init__(self, sizes: Mapping[str, int], variant: str | None, options: Mapping[str, Any]) -> None:
        self._sizes, self._keywords = dict(sizes), {**options, **({"variant": variant} if variant else {})}
        asked: dict[str, Asked] = {role: options.get(role) for role in self._operations}
        asked["forward"] = {name: value for name, value in self._keywords.items() if name not in list(asked)[1:]}
        if "moments" in asked and asked["moments"] is None:
            widths = pack_widths(operations[self._operations["moments"]])
            asked["moments"] = {name: options[name] for name in widths if name in options}
        self._asked = {
            role: checked_keywords(operations[name], asked[role], list(asked)[1:] * (role == "forward"))
            for role, name in self._operations.items()
        }

    def _gives(self, takes: Shape | None) -> Shape | None:
        """The output's shape, with 0 for what is not known yet. Raises ValueError with what it takes."""
        return takes

    def _weight_shapes(self) -> dict[str, Shape]:
        return {}

    def _forward(self, context: LayerContext) -> list[Stage]:
        raise NotImplementedError

    def _backward(self, context: LayerContext, passes_on: bool) -> list[Stage]:
        """The gradients' stages. `passes_on` says whether an earlier layer needs that of the input."""
        raise NotImplementedError

    def _moments(self, context: LayerContext) -> list[Stage]:
        raise ValueError("does not carry variances. Linear and ReLU do")

    def _stage(self, context: LayerContext, role: str, sizes: Mapping[str, int], **renamed: str) -> Stage:
        return context.stage(role, self._operations[role], sizes, self._asked[role], **renamed)

    def _spelled(self, keywords: Mapping[str, Any]) -> str:
        defaults = {"stride": 1, "pad": 0}
        given = [str(value) for name, value in self._sizes.items() if name not in defaults]
        named = {name: value for name, value in self._sizes.items() if defaults.get(name, value) != value}
        given += [f"{name}={value!r}" for name, value in {**named, **keywords}.items()]
        return f"{type(self).__name__}({', '.join(given)})"

    @property
    def _title(self) -> str:
        return self._spelled({}).removesuffix("()")

    def __repr__(self) -> str:
        return self._spelled(self._keywords)


class Linear(Layer):
    """y = x wᵀ + b. A sample of any shape is taken as one row."""

    _SIZES = ("inputs", "outputs")
    _operations: ClassVar = {
        "forward": "linear",
        "input_grad": "linear_input_grad",
        "weight_grad": "linear_weight_grad",
        "bias_grad": "linear_bias_grad",
        "moments": "linear_moments",
    }

    def __init__(self, inputs: int, outputs: int, variant: str | None = None, **options: Any) -> None:
        values = checked_values(operations["linear"], {"inputs": inputs, "outputs": outputs})
        super().__init__({name: values[name] for name in self._SIZES}, variant, options)

    def _gives(self, takes: Shape | None) -> Shape:
        if takes and math.prod(takes) not in (0, self._sizes["inputs"]):
            raise ValueError(f"takes {self._sizes['inputs']:,} values")
        return (self._sizes["outputs"],)

    def _weight_shapes(self) -> dict[str, Shape]:
        return {"w": (self._sizes["outputs"], self._sizes["inputs"]), "b": (self._sizes["outputs"],)}

    def _forward(self, context: LayerContext) -> list[Stage]:
        return [self._stage(context, "forward", {"batch": context.batch, **self._sizes})]

    def _moments(self, context: LayerContext) -> list[Stage]:
        return [self._stage(context, "moments", {"batch": context.batch, **self._sizes})]

    def _backward(self, context: LayerContext, passes_on: bool) -> list[Stage]:
        sizes = {"batch": context.batch, **self._sizes}
        return [
            *[self._stage(context, "input_grad", sizes)] * passes_on,
            self._stage(context, "weight_grad", sizes),
            self._stage(context, "bias_grad", {"batch": context.batch, "outputs": sizes["outputs"]}),
        ]


class Conv2d(Layer):
    """Square filters over [channels, height, width], and a bias for each."""

    _SIZES = ("channels", "filters", "size", "stride", "pad")
    _operations: ClassVar = {
        "forward": "conv2d",
        "input_grad": "conv2d_input_grad",
        "weight_grad": "conv2d_weight_grad",
        "bias_grad": "conv2d_bias_grad",
    }

    def __init__(
        self,
        channels: int,
        filters: int,
        size: int,
        stride: int = 1,
        pad: int = 0,
        variant: str | None = None,
        **options: Any,
    ) -> None:
        given = dict(zip(self._SIZES, (channels, filters, size, stride, pad), strict=True))
        values = checked_values(operations["conv2d"], given)
        super().__init__({name: values[name] for name in self._SIZES}, variant, options)

    def _gives(self, takes: Shape | None) -> Shape:
        channels, filters, size, stride, pad = self._sizes.values()
        takes = takes or (channels, 0, 0)
        if len(takes) != 3 or takes[0] != channels:
            raise ValueError(f"takes images of {channels:,} × height × width")
        if any(0 < side < size - 2 * pad for side in takes[1:]):
            raise ValueError(f"takes images at least {size - 2 * pad} on a side")
        return filters, *(side and (side + 2 * pad - size) // stride + 1 for side in takes[1:])

    def _weight_shapes(self) -> dict[str, Shape]:
        channels, filters, size, *_ = self._sizes.values()
        return {"w": (filters, channels, size, size), "b": (filters,)}

    def _at(self, context: LayerContext) -> dict[str, int]:
        return {"batch": context.batch, "height": context.takes[1], "width": context.takes[2], **self._sizes}

    def _forward(self, context: LayerContext) -> list[Stage]:
        planes = {"batch": context.batch, "channels": context.gives[0], "repeats": math.prod(context.gives[1:])}
        return [
            self._stage(context, "forward", self._at(context), y=context.own("unbiased")),
            context.stage("bias", "bias_add_repeated", planes, x=context.own("unbiased")),
        ]

    def _backward(self, context: LayerContext, passes_on: bool) -> list[Stage]:
        planes = {"batch": context.batch, "filters": context.gives[0], "pixels": math.prod(context.gives[1:])}
        return [
            *[self._stage(context, "input_grad", self._at(context))] * passes_on,
            self._stage(context, "weight_grad", self._at(context)),
            self._stage(context, "bias_grad", planes),
        ]


class _Activation(Layer):
    def __init__(self, variant: str | None = None, **options: Any) -> None:
        super().__init__({}, variant, options)

    def _forward(self, context: LayerContext) -> list[Stage]:
        return [self._stage(context, "forward", _length(context))]

    def _backward(self, context: LayerContext, passes_on: bool) -> list[Stage]:
        slope = context.own("slope")
        return [
            self._stage(context, "input_grad", _length(context), y=slope),
            context.stage(
                "chain rule", "multiply", _length(context), a=context.own("dy"), b=slope, c=context.before("dy")
            ),
        ] * passes_on


def _length(context: LayerContext) -> dict[str, int]:
    return {"n": context.batch * math.prod(context.takes)}


class ReLU(_Activation):
    _operations: ClassVar = {"forward": "relu", "input_grad": "relu_derivative", "moments": "relu_moments"}

    def _moments(self, context: LayerContext) -> list[Stage]:
        return [self._stage(context, "moments", _length(context))]


class LeakyReLU(_Activation):
    _operations: ClassVar = {"forward": "leaky_relu", "input_grad": "leaky_relu_derivative"}


class Sigmoid(_Activation):
    _operations: ClassVar = {"forward": "sigmoid", "input_grad": "sigmoid_derivative"}


class Tanh(_Activation):
    _operations: ClassVar = {"forward": "tanh", "input_grad": "tanh_derivative"}


class Softmax(_Activation):
    """Softmax over all the values of a sample."""

    _operations: ClassVar = {"forward": "softmax", "input_grad": "softmax_grad"}

    def _forward(self, context: LayerContext) -> list[Stage]:
        return [self._stage(context, "forward", {"rows": context.batch, "cols": math.prod(context.takes)})]

    def _backward(self, context: LayerContext, passes_on: bool) -> list[Stage]:
        return [
            self._stage(context, "input_grad", {"rows": context.batch, "cols": math.prod(context.takes)})
        ] * passes_on


KINDS: dict[str, type[Layer]] = {
    each.__name__: each for each in (Linear, Conv2d, ReLU, LeakyReLU, Sigmoid, Tanh, Softmax)
}


class LayerSpec(NamedTuple):
    """A layer as an editor needs it. The last two are by role."""

    sizes: Values
    weight_shapes: Mapping[str, Shape]
    operations: Mapping[str, str]
    asked: Mapping[str, Keywords]


def spec_of(layer: Layer) -> LayerSpec:
    return LayerSpec(layer._sizes, layer._weight_shapes(), layer._operations, layer._asked)
