"""PyTorch's side of the training benchmarks. `src/peer.rs` describes the messages."""

import os
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn import functional

# For each of DXIR's tensors, the parameter that holds it, and the view of that in DXIR's layout.
Places = dict[str, tuple[Tensor, Callable[[Tensor], Tensor]]]


def rows(start: int, end: int | None, tensor: Tensor) -> Tensor:
    return tensor[start:end].t()


def places_of(**layers: nn.Module) -> Places:
    places: Places = {}
    for name, layer in layers.items():
        view = partial(rows, 0, None) if isinstance(layer, nn.Linear) else torch.detach
        places |= {f"{name}.{part}": (it, view) for part, it in layer.named_parameters()}
    return places


def perceptron(*sizes: int) -> tuple[nn.Module, Places]:
    first, second, last = map(nn.Linear, sizes, sizes[1:])
    network = nn.Sequential(first, nn.ReLU(True), second, nn.ReLU(True), last)
    return network, places_of(first=first, second=second, last=last)


def convolution() -> tuple[nn.Module, Places]:
    first, second = nn.Conv2d(1, 16, 3, padding=1), nn.Conv2d(16, 32, 3, padding=1)
    last, rest = nn.Linear(32 * 7 * 7, 10), (nn.ReLU(True), nn.MaxPool2d(2))
    network = nn.Sequential(first, *rest, second, *rest, nn.Flatten(), last)
    network.to(memory_format=torch.channels_last)
    return network, places_of(first=first, second=second, last=last)


def attention() -> tuple[nn.Module, Places]:
    block = nn.TransformerEncoderLayer(128, 4, 512, dropout=0, batch_first=True, norm_first=True)
    mask = nn.Transformer.generate_square_subsequent_mask(64)
    block.forward = partial(block.forward, src_mask=mask, is_causal=True)
    heads = block.self_attn
    places = places_of(
        first_norm=block.norm1,
        second_norm=block.norm2,
        up=block.linear1,
        down=block.linear2,
        **{"attention.output": heads.out_proj},
    )
    for at, name in enumerate(["query", "key", "value"]):
        view = partial(rows, 128 * at, 128 * (at + 1))
        places[f"attention.{name}.weight"] = (heads.in_proj_weight, view)
        places[f"attention.{name}.bias"] = (heads.in_proj_bias, view)
    return block, places


NETWORKS: dict[str, Callable[[], tuple[nn.Module, Places]]] = {
    "784-256-128-10": partial(perceptron, 784, 256, 128, 10),
    "2-16-16-1": partial(perceptron, 2, 16, 16, 1),
    "convolution": convolution,
    "attention": attention,
}


class Training:
    def __init__(self, case: str, folder: Path) -> None:
        self.path = folder / "state.safetensors"
        self.network, self.places = NETWORKS[case]()
        state, batch = load_file(self.path), load_file(folder / "batch.safetensors")
        for name, (parameter, view) in self.places.items():
            view(parameter.detach()).copy_(state[f"model.{name}"])
        self.x, self.y, self.loss = batch["model.0"], batch["model.1"], functional.mse_loss
        if not self.y.is_floating_point():
            self.y, self.loss = self.y.long(), functional.cross_entropy
        self.adam = torch.optim.Adam(self.network.parameters(), 1e-3, fused=True)

    def steps(self, count: int) -> tuple[float, float]:
        start = time.perf_counter()
        for _ in range(count):
            self.adam.zero_grad()
            loss = self.loss(self.network(self.x), self.y)
            loss.backward()
            self.adam.step()
        return time.perf_counter() - start, loss.item()

    def compare(self) -> tuple[float]:
        """Each error counts relative to the greatest slope of its parameter."""
        state, errors = load_file(self.path), []
        for name, (parameter, view) in self.places.items():
            # After one step, Adam's mean is a fixed part of the gradient.
            theirs = state[f"optimiser.mean.{name}"] / (1 - state["optimiser.beta1"])
            errors.append((theirs - view(parameter.grad)).abs().max() / parameter.grad.abs().max())
        return (torch.stack(errors).max().item(),)

    def save(self) -> tuple[float]:
        state = load_file(self.path)
        for name, (parameter, view) in self.places.items():
            own = self.adam.state[parameter]
            state[f"model.{name}"] = view(parameter.detach())
            state[f"optimiser.mean.{name}"] = view(own["exp_avg"])
            state[f"optimiser.mean_square.{name}"] = view(own["exp_avg_sq"])
            state["optimiser.steps"] = own["step"].to(torch.uint64)
        save_file({name: it.contiguous().clone() for name, it in state.items()}, self.path)
        return (0,)


def main() -> None:
    torch.set_num_threads(len(os.sched_getaffinity(0)))
    training = Training(sys.argv[1], Path(sys.argv[2]))
    print(torch.__version__, flush=True)
    for request, *arguments in map(str.split, sys.stdin):
        print(*getattr(training, request)(*map(int, arguments)), flush=True)


if __name__ == "__main__":
    main()
