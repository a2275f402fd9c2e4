"""JAX's side of the training benchmarks. `src/peer.rs` describes the messages."""

import os
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import jax
import jax.numpy as jnp
from jax import Array
from safetensors.numpy import load_file

Weights = dict[str, Array]
Network = Callable[[Weights, Array], Array]
# The weights, Adam's two means, and the count of steps.
State = tuple[Weights, Weights, Weights, Array]


def dense(net: Weights, name: str, x: Array) -> Array:
    return x @ net[f"{name}.weight"] + net[f"{name}.bias"]


def perceive(net: Weights, x: Array) -> Array:
    for name in ["first", "second"]:
        x = jax.nn.relu(dense(net, name, x))
    return dense(net, "last", x)


def convolve(net: Weights, x: Array) -> Array:
    """XLA is faster with the channels last, and with a reshape in the place of `reduce_window`."""
    x = x.transpose(0, 2, 3, 1)
    for name in ["first", "second"]:
        layouts = ("NHWC", "OIHW", "NHWC")
        x = jax.lax.conv_general_dilated(
            x, net[f"{name}.weight"], (1, 1), "SAME", None, None, layouts
        )
        items, rows, columns, channels = x.shape
        x = jax.nn.relu(x + net[f"{name}.bias"])
        x = x.reshape(items, rows // 2, 2, columns // 2, 2, channels).max((2, 4))
    return dense(net, "last", x.transpose(0, 3, 1, 2).reshape(len(x), -1))


def transform(net: Weights, sequences: Array) -> Array:
    def norm(name: str, x: Array) -> Array:
        centred = x - x.mean(-1, keepdims=True)
        scale = jax.lax.rsqrt((centred**2).mean(-1, keepdims=True) + 1e-5)
        return centred * scale * net[f"{name}.weight"] + net[f"{name}.bias"]

    items, length, width = sequences.shape
    x = sequences.reshape(-1, width)
    normal = norm("first_norm", x)
    queries, keys, values = (
        dense(net, f"attention.{name}", normal).reshape(items, length, 4, -1).swapaxes(1, 2)
        for name in ["query", "key", "value"]
    )
    # On the CPU, this is faster than `jax.nn.dot_product_attention`.
    scores = (queries * queries.shape[-1] ** -0.5) @ keys.swapaxes(2, 3)
    weights = jax.nn.softmax(jnp.where(jnp.tri(length, dtype=bool), scores, -jnp.inf))
    mixed = (weights @ values).swapaxes(1, 2)
    x += dense(net, "attention.output", mixed.reshape(x.shape))
    x += dense(net, "down", jax.nn.relu(dense(net, "up", norm("second_norm", x))))
    return x.reshape(sequences.shape)


def step(network: Network, state: State, x: Array, y: Array) -> tuple[State, Array]:
    def objective(net: Weights) -> Array:
        if y.dtype == jnp.float32:
            return ((network(net, x) - y) ** 2).mean()
        return -jnp.take_along_axis(jax.nn.log_softmax(network(net, x)), y[:, None], 1).mean()

    net, mean, square, count = state
    loss, slopes = jax.value_and_grad(objective)(net)
    count += 1
    mean = {name: 0.9 * mean[name] + 0.1 * slopes[name] for name in net}
    square = {name: 0.999 * square[name] + 0.001 * slopes[name] ** 2 for name in net}
    root = jnp.sqrt(1 - 0.999**count)
    rate, epsilon = 1e-3 * root / (1 - 0.9**count), 1e-8 * root
    net = {it: net[it] - rate * mean[it] / (jnp.sqrt(square[it]) + epsilon) for it in net}
    return (net, mean, square, count), loss


def main() -> None:
    case, folder = sys.argv[1], Path(sys.argv[2])
    if len(os.sched_getaffinity(0)) == 1:
        # XLA reads its flags when it first computes.
        os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false"
    jax.config.update("jax_platforms", "cpu")
    # With no core to spare, handing each call to another thread only costs time.
    jax.config.update("jax_cpu_enable_async_dispatch", False)

    saved, batch = load_file(folder / "state.safetensors"), load_file(folder / "batch.safetensors")

    def floats(prefix: str) -> Weights:
        names = [it for it in saved if it.startswith(prefix) and it.endswith(("weight", "bias"))]
        return {name.removeprefix(prefix): jnp.array(saved[name]) for name in names}

    state = (
        floats("model."),
        floats("optimiser.mean."),
        floats("optimiser.mean_square."),
        jnp.zeros(()),
    )
    x, y = jnp.array(batch["model.0"]), jnp.array(batch["model.1"])
    network = {"convolution": convolve, "attention": transform}.get(case, perceive)
    compiled = jax.jit(partial(step, network), donate_argnums=0)

    print(jax.__version__, flush=True)
    for _, count in map(str.split, sys.stdin):
        start = time.perf_counter()
        for _ in range(int(count)):
            state, loss = compiled(state, x, y)
        loss.block_until_ready()
        print(time.perf_counter() - start, float(loss), flush=True)


if __name__ == "__main__":
    main()
