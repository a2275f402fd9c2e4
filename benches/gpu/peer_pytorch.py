"""The three examples in PyTorch, each step a CUDA graph: of eager kernels, and of compiled ones."""

from collections.abc import Callable
from functools import partial

import cases
import torch
from torch import Tensor
from torch.nn import functional

DEVICE = "cpu" if cases.IS_REHEARSAL else "cuda"

Network = list[tuple[Tensor, Tensor]]
Function = Callable[..., Tensor]
# `torch.compile`, or nothing.
Compiler = Callable[[Function], Function]


def tensors(*arrays: object, has_slopes: bool = False) -> list[Tensor]:
    return [torch.tensor(it, device=DEVICE, requires_grad=has_slopes) for it in arrays]


def graphed(step: Callable[[], Tensor]) -> Callable[[], Tensor]:
    """The same step as a graph, captured as the notes on CUDA semantics say."""
    if cases.IS_REHEARSAL:
        return step
    side, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        for _ in range(3):
            step()
    torch.cuda.current_stream().wait_stream(side)
    with torch.cuda.graph(graph):
        result = step()

    def replay() -> Tensor:
        graph.replay()
        return result

    return replay


def scores(network: Network, x: Tensor) -> Tensor:
    for weight, bias in network[:-1]:
        x = torch.addmm(bias, x, weight).relu()
    return torch.addmm(network[-1][1], x, network[-1][0])


def adam(loss: Function, sizes: list[int], rate: Tensor, fall: float) -> Callable[[], Tensor]:
    """A step, after which the rate falls by `fall`."""
    network = [tuple(tensors(*layer, has_slopes=True)) for layer in cases.layers(*sizes)]
    weights = [weight for layer in network for weight in layer]
    optimiser = torch.optim.Adam(weights, rate, fused=True, capturable=not cases.IS_REHEARSAL)

    def step() -> Tensor:
        optimiser.zero_grad()
        value = loss(network)
        value.backward()
        optimiser.step()
        if fall:
            rate.sub_(fall)
        return value.detach()

    return graphed(step)


def gpu_training(compiler: Compiler) -> tuple[float, str]:
    points, labels, rate = tensors(*cases.circle(512), 0.02)
    loss = compiler(lambda network: functional.mse_loss(scores(network, points), labels))
    step = adam(loss, [2, 16, 16, 1], rate, 0)
    seconds = cases.least(lambda: [step() for _ in range(cases.STEPS)][-1].item(), 3)
    return seconds, f"loss {step().item():.3f}"


def fashion_mnist(compiler: Compiler) -> tuple[float, str]:
    pixels, labels, rate = tensors(*cases.images(), 2e-3)
    labels, batches = labels.long(), list(tensors(cases.batches(len(labels)))[0])
    chosen = batches[0].clone()

    def loss(network: Network) -> Tensor:
        return functional.cross_entropy(scores(network, pixels[chosen] * (1 / 255)), labels[chosen])

    step = adam(compiler(loss), [784, 256, 128, 10], rate, 2e-3 / (cases.EPOCHS * len(batches) + 4))

    def epoch() -> None:
        for batch in batches:
            chosen.copy_(batch)
            last = step()
        last.item()

    return cases.least(epoch, cases.EPOCHS - 1), f"loss {step().item():.3f}"


def free_throws() -> tuple[float, str]:
    """It is not compiled, because on its 38 unrolled steps that takes minutes."""
    throws = tensors(*cases.throws(), has_slopes=True)

    def miss(angle: Tensor, speed: Tensor) -> Tensor:
        return cases.miss(speed * angle.cos(), speed * angle.sin()).sum()

    step = graphed(lambda: torch.autograd.grad(miss(*throws), throws)[0])
    seconds = cases.least(lambda: [step() for _ in range(cases.ROUNDS)][-1][0].item(), 3)
    return seconds / cases.ROUNDS, f"slope {step()[0].item():.3f}"


def main() -> None:
    print("version", torch.__version__, sep="\t", flush=True)
    cases.report("free_throws", "graph", free_throws)
    # Compiling is slow, so it comes last, where the time limit may cut it short.
    ways: dict[str, Compiler] = {"graph": lambda function: function, "compiled": torch.compile}
    for way, compiler in ways.items():
        for case in [gpu_training, fashion_mnist]:
            cases.report(case.__name__, way, partial(case, compiler))


if __name__ == "__main__":
    main()
