"""The kinds of layer. A layer is a description: the network that holds it holds its weights."""

import math
from collections.abc import Mapping
from typing import Any, ClassVar

from workbench.networks.stages import Shape, Site, Stage
from workbench.networks.wishes import Asked, Wish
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
        if "moments" in asked and asked["moments"] is None and "pack_size" in options:
            asked["moments"] = {"pack_size": options["pack_size"]}
        self._wishes = {
            role: Wish.of(operations[name], asked[role], list(asked)[1:] * (role == "forward"))
            for role, name in self._operations.items()
        }

    def _gives(self, takes: Shape | None) -> Shape | None:
        """A dimension that is not known yet is 0. Raises ValueError with what the layer takes."""
        return takes

    def _weight_shapes(self) -> dict[str, Shape]:
        return {}

    def _forward(self, site: Site) -> list[Stage]:
        raise NotImplementedError

    def _backward(self, site: Site, passes_on: bool) -> list[Stage]:
        """`passes_on` says whether an earlier layer needs the gradient of this one's input."""
        raise NotImplementedError

    def _moments(self, site: Site) -> list[Stage]:
        raise ValueError("does not carry variances. Linear and ReLU do")

    def _stage(self, site: Site, role: str, sizes: Mapping[str, int], **renamed: str) -> Stage:
        return site.stage(role, self._operations[role], sizes, self._wishes[role], **renamed)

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

    def _forward(self, site: Site) -> list[Stage]:
        return [self._stage(site, "forward", {"batch": site.batch, **self._sizes})]

    def _moments(self, site: Site) -> list[Stage]:
        return [self._stage(site, "moments", {"batch": site.batch, **self._sizes})]

    def _backward(self, site: Site, passes_on: bool) -> list[Stage]:
        sizes = {"batch": site.batch, **self._sizes}
        return [
            *[self._stage(site, "input_grad", sizes)] * passes_on,
            self._stage(site, "weight_grad", sizes),
            self._stage(site, "bias_grad", {"batch": site.batch, "outputs": sizes["outputs"]}),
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

    def _at(self, site: Site) -> dict[str, int]:
        return {"batch": site.batch, "height": site.takes[1], "width": site.takes[2], **self._sizes}

    def _forward(self, site: Site) -> list[Stage]:
        planes = {"batch": site.batch, "channels": site.gives[0], "repeats": math.prod(site.gives[1:])}
        return [
            self._stage(site, "forward", self._at(site), y=site.own("unbiased")),
            site.stage("bias", "bias_add_repeated", planes, x=site.own("unbiased")),
        ]

    def _backward(self, site: Site, passes_on: bool) -> list[Stage]:
        planes = {"batch": site.batch, "filters": site.gives[0], "pixels": math.prod(site.gives[1:])}
        return [
            *[self._stage(site, "input_grad", self._at(site))] * passes_on,
            self._stage(site, "weight_grad", self._at(site)),
            self._stage(site, "bias_grad", planes),
        ]


class _Activation(Layer):
    def __init__(self, variant: str | None = None, **options: Any) -> None:
        super().__init__({}, variant, options)

    def _forward(self, site: Site) -> list[Stage]:
        return [self._stage(site, "forward", _length(site))]

    def _backward(self, site: Site, passes_on: bool) -> list[Stage]:
        slope = site.own("slope")
        return [
            self._stage(site, "input_grad", _length(site), y=slope),
            site.stage("chain rule", "multiply", _length(site), a=site.own("dy"), b=slope, c=site.before("dy")),
        ] * passes_on


def _length(site: Site) -> dict[str, int]:
    return {"n": site.batch * math.prod(site.takes)}


class ReLU(_Activation):
    _operations: ClassVar = {"forward": "relu", "input_grad": "relu_derivative", "moments": "relu_moments"}

    def _moments(self, site: Site) -> list[Stage]:
        return [self._stage(site, "moments", _length(site))]


class LeakyReLU(_Activation):
    _operations: ClassVar = {"forward": "leaky_relu", "input_grad": "leaky_relu_derivative"}


class Sigmoid(_Activation):
    _operations: ClassVar = {"forward": "sigmoid", "input_grad": "sigmoid_derivative"}


class Tanh(_Activation):
    _operations: ClassVar = {"forward": "tanh", "input_grad": "tanh_derivative"}


class Softmax(_Activation):
    """Over all the values of a sample."""

    _operations: ClassVar = {"forward": "softmax", "input_grad": "softmax_grad"}

    def _forward(self, site: Site) -> list[Stage]:
        return [self._stage(site, "forward", {"rows": site.batch, "cols": math.prod(site.takes)})]

    def _backward(self, site: Site, passes_on: bool) -> list[Stage]:
        return [self._stage(site, "input_grad", {"rows": site.batch, "cols": math.prod(site.takes)})] * passes_on


KINDS: dict[str, type[Layer]] = {
    each.__name__: each for each in (Linear, Conv2d, ReLU, LeakyReLU, Sigmoid, Tanh, Softmax)
}
