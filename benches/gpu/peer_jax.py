"""The three examples in JAX: a jitted call for each step, and one `scan` over all steps."""

from collections.abc import Callable
from functools import partial

import cases
import jax
import jax.numpy as jnp
from jax import Array

Network = list[tuple[Array, Array]]
# The network, Adam's two means, and the count of steps.
State = tuple[Network, Network, Network, Array]
Step = Callable[[State, Array, tuple[Array, Array]], tuple[State, Array]]


def scores(network: Network, x: Array) -> Array:
    for weight, bias in network[:-1]:
        x = jax.nn.relu(x @ weight + bias)
    return x @ network[-1][0] + network[-1][1]


def adam(state: State, loss: Callable[[Network], Array], rate: Array) -> tuple[State, Array]:
    network, mean, square, count = state
    value, slopes = jax.value_and_grad(loss)(network)
    count += 1
    mean = jax.tree.map(lambda old, slope: 0.9 * old + 0.1 * slope, mean, slopes)
    square = jax.tree.map(lambda old, slope: 0.999 * old + 0.001 * slope**2, square, slopes)
    root = jnp.sqrt(1 - 0.999**count)
    rate, epsilon = rate * root / (1 - 0.9**count), 1e-8 * root
    moved = jax.tree.map(lambda w, m, s: w - rate * m / (s**0.5 + epsilon), network, mean, square)
    return (moved, mean, square, count), value


def train(
    step: Step, sizes: list[int], data: tuple[Array, Array], items: Array, scans: bool, times: int
) -> tuple[float, str]:
    """Times a step for each of `items`."""
    network = jax.device_put(cases.layers(*sizes))
    means = (jax.tree.map(jnp.zeros_like, network) for _ in range(2))
    state, loss = (network, *means, jnp.zeros(())), jnp.zeros(())
    data, items = jax.device_put((data, items))

    @partial(jax.jit, donate_argnums=0)
    def scan(state: State, items: Array, data: tuple[Array, Array]) -> tuple[State, Array]:
        state, losses = jax.lax.scan(lambda old, it: step(old, it, data), state, items, unroll=4)
        return state, losses[-1]

    one, each = jax.jit(step, donate_argnums=0), [] if scans else list(items)

    def work() -> None:
        nonlocal state, loss
        if scans:
            state, loss = scan(state, items, data)
        for item in each:
            state, loss = one(state, item, data)
        loss.block_until_ready()

    return cases.least(work, times), f"loss {float(loss):.3f}"


def gpu_training(scans: bool) -> tuple[float, str]:
    def step(state: State, _: Array, data: tuple[Array, Array]) -> tuple[State, Array]:
        return adam(state, lambda net: ((scores(net, data[0]) - data[1]) ** 2).mean(), 0.02)

    return train(step, [2, 16, 16, 1], cases.circle(512), jnp.arange(cases.STEPS), scans, 3)


def fashion_mnist(scans: bool) -> tuple[float, str]:
    data = cases.images()
    batches = cases.batches(len(data[1]))

    def step(state: State, chosen: Array, data: tuple[Array, Array]) -> tuple[State, Array]:
        def loss(network: Network) -> Array:
            logs = jax.nn.log_softmax(scores(network, data[0][chosen] * (1 / 255)))
            return -jnp.take_along_axis(logs, data[1][chosen, None], 1).mean()

        return adam(state, loss, 2e-3 * (1 - state[3] / (cases.EPOCHS * len(batches))))

    return train(step, [784, 256, 128, 10], data, batches, scans, cases.EPOCHS - 1)


def free_throws() -> tuple[float, str]:
    def miss(angle: Array, speed: Array) -> Array:
        return cases.miss(speed * jnp.cos(angle), speed * jnp.sin(angle))

    slopes, throws = jax.jit(jax.vmap(jax.grad(miss, (0, 1)))), jax.device_put(cases.throws())

    def work() -> None:
        for _ in range(cases.ROUNDS):
            last = slopes(*throws)
        jax.block_until_ready(last)

    return cases.least(work, 3) / cases.ROUNDS, f"slope {float(slopes(*throws)[0][0]):.3f}"


def main() -> None:
    # It is an error, and no quiet fall to the CPU, if that is not there.
    jax.config.update("jax_platforms", "cpu" if cases.IS_REHEARSAL else "cuda")
    # By default it would round the factors of a product to 10 bits.
    jax.config.update("jax_default_matmul_precision", "highest")
    print("version", jax.__version__, sep="\t", flush=True)
    cases.report("free_throws", "jit", free_throws)
    for way, scans in [("scan", True), ("jit", False)]:
        cases.report("gpu_training", way, partial(gpu_training, scans))
        cases.report("fashion_mnist", way, partial(fashion_mnist, scans))


if __name__ == "__main__":
    main()
