"""Lays layers end to end: their shapes, and the stages of a forward pass or a training step."""

import math
from collections.abc import Sequence

from workbench.networks.layers import Layer, Softmax
from workbench.networks.stages import LOSS, RATE, TARGET, LayerContext, Shape, Stage
from workbench.ops.catalogue import operations

LOSSES = ("cross_entropy", "squared_error")


def check_loss(loss: str) -> None:
    if loss not in LOSSES:
        raise ValueError(f"loss must be one of {', '.join(LOSSES)}, not {loss!r}.")


def shapes_through(layers: Sequence[Layer], sample: Shape | None) -> list[Shape | None]:
    """What each layer is given, and then the output. Without a `sample`, as far as the layers themselves tell."""
    shapes = [sample]
    for number, layer in enumerate(layers):
        try:
            shapes.append(layer._gives(shapes[-1]))
        except ValueError as error:
            given = " × ".join(f"{each:,}" if each else "?" for each in shapes[-1] or ())
            giver = f"layer {number - 1} gives" if number else "a sample of x is"
            raise ValueError(f"{named(layers, number)} {error}, but {giver} {given}.") from None
    return shapes


def named(layers: Sequence[Layer], number: int | None) -> str:
    return "The loss" if number is None else f"Layer {number}, {layers[number]._title},"


def contexts_of(layers: Sequence[Layer], batch: int, sample: Shape) -> list[LayerContext]:
    shapes = [each or () for each in shapes_through(layers, sample)]
    return [LayerContext(number, batch, shapes[number], shapes[number + 1]) for number in range(len(layers))]


def forward_stages(
    layers: Sequence[Layer], contexts: Sequence[LayerContext], with_variances: bool = False
) -> list[Stage]:
    stages = []
    for layer, context in zip(layers, contexts, strict=True):
        try:
            stages += layer._moments(context) if with_variances else layer._forward(context)
        except ValueError as error:
            raise ValueError(f"{named(layers, context.layer)} {error}.") from None
    return stages


def step_stages(layers: Sequence[Layer], contexts: Sequence[LayerContext], loss: str) -> list[Stage]:
    """Forward, the loss, backward, and last the updates, so that every gradient sees the same weights."""
    check_loss(loss)
    learners = [number for number, layer in enumerate(layers) if layer._weight_shapes()]
    if not learners:
        raise ValueError("This network has no weights to train. Add a Linear or a Conv2d.")
    if loss == "cross_entropy" and isinstance(layers[-1], Softmax):
        layers, contexts = layers[:-1], contexts[:-1]  # the loss takes logits, and holds the softmax itself
    last = contexts[-1]
    if loss == "cross_entropy" and math.prod(last.gives) == 1:
        raise ValueError('cross_entropy needs an output for each class, so two at least. Or use loss="squared_error".')
    buffers = {"x": last.own("y"), "target": TARGET, "loss": LOSS, "dx": last.own("dy")}
    stages = forward_stages(layers, contexts)
    stages.append(Stage(None, "loss", operations[loss], {"rows": last.batch, "cols": math.prod(last.gives)}, buffers))
    for context in reversed(contexts[learners[0] :]):
        stages += layers[context.layer]._backward(context, passes_on=context.layer > learners[0])
    for context in (contexts[number] for number in learners):
        stages += [
            context.stage(
                f"update {name}",
                "sgd",
                {"n": math.prod(shape)},
                w=context.own(name),
                dw=context.own(f"d{name}"),
                rate=RATE,
            )
            for name, shape in layers[context.layer]._weight_shapes().items()
        ]
    return stages
