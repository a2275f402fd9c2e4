"""JAX's side of the comparison. `compare` starts it, pinned to one core, and gives it turns.

It prints JAX's version, and then answers requests on standard input:

    grad|value_and_grad PROGRAM TYPE:BYTES..    and then the bytes of each input
        -> a line with the value (0 for `grad`), and a line with the gradient
    time CALLS
        -> the seconds that so many calls of the last program took
"""

import os
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

Loss = Callable[..., Array]


def log_sum_exp(x: Array) -> Array:
    top = jax.lax.stop_gradient(x.max())
    return top + jnp.log(jnp.exp(x - top).sum())


def logistic(dot: Loss, w: Array, images: Array, ys: Array) -> Array:
    z = dot(images, w[:-1]) + w[-1]
    return jnp.log(1 + jnp.exp(-ys * z)).mean()


def swish(point: Array) -> Array:
    x = point[0]
    return x * jax.nn.sigmoid(x) / jnp.sqrt(1 + jnp.log(1 + jnp.exp(x)))


def swish_batch(xs: Array) -> Array:
    return jax.vmap(swish)(xs[:, None]).sum()


def free_throw(unroll: bool, throw: Array) -> Array:
    gravity, drag, dt = 9.81, 0.24, 0.025

    def step(_: Array, state: tuple[Array, ...]) -> tuple[Array, ...]:
        x, y, vx, vy = state
        vx -= drag * vx * dt
        vy -= (gravity + drag * vy) * dt
        return x + vx * dt, y + vy * dt, vx, vy

    angle, speed = throw
    start = jnp.float32(0), jnp.float32(2), speed * jnp.cos(angle), speed * jnp.sin(angle)
    x, y, _, _ = jax.lax.fori_loop(0, 38, step, start, unroll=unroll)
    return (x - 4.6) ** 2 + (y - 3.05) ** 2


def line_fit(w: Array, xs: Array, ys: Array) -> Array:
    return ((w[0] + w[1] * xs - ys) ** 2).sum()


def rosenbrock(x: Array) -> Array:
    return (100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2).sum()


def tanh_rmse(w: Array, xs: Array, ys: Array) -> Array:
    return jnp.sqrt(((w[0] * jnp.tanh(w[1] * xs + w[2]) + w[3] - ys) ** 2).mean())


def recurrence(unroll: int, w: Array, xs: Array, ys: Array) -> Array:
    def step(state: Array, drive: Array) -> tuple[Array, Array]:
        state = jnp.tanh(w[0] * state + drive)
        return state, state

    _, states = jax.lax.scan(step, jnp.zeros((), w.dtype), w[1] * xs + w[2], unroll=unroll)
    return ((states - ys) ** 2).sum()


def groups(means: Array, group: Array, ys: Array) -> Array:
    return ((means[group] - ys) ** 2).sum()


# The idiomatic spellings of each program. The one that is fastest on the inputs is timed.
PROGRAMS: dict[str, list[Loss]] = {
    "log_sum_exp": [jax.nn.logsumexp, log_sum_exp],
    "logistic": [partial(logistic, jnp.matmul), partial(logistic, lambda x, w: (x * w).sum(1))],
    "swish": [swish],
    "swish_one_exp": [swish],
    "swish_batch": [swish_batch],
    "free_throw": [partial(free_throw, False), partial(free_throw, True)],
    "line_fit": [line_fit],
    "rosenbrock": [rosenbrock],
    "tanh_rmse": [tanh_rmse],
    "recurrence": [partial(recurrence, unroll) for unroll in (1, 4, 16)],
    "groups": [groups],
}
ELEMENTS = {"f32": "float32", "f64": "float64", "usize": "int64"}


class Contender:
    """One compiled spelling, with its inputs on the device."""

    def __init__(self, loss: Loss, with_value: bool, inputs: list[Array]) -> None:
        self.function: Any = jax.jit(jax.value_and_grad(loss) if with_value else jax.grad(loss))
        self.with_value = with_value
        self.inputs = inputs
        result = self.function(*inputs)
        self.value = float(result[0]) if with_value else 0.0
        self.gradient: list[float] = (result[1] if with_value else result).tolist()

    def time(self, calls: int) -> float:
        function, inputs = self.function, self.inputs
        start = time.perf_counter()
        # The results of one call are ready together, so waiting for one of them is enough.
        if self.with_value:
            for _ in range(calls):
                function(*inputs)[1].block_until_ready()
        else:
            for _ in range(calls):
                function(*inputs).block_until_ready()
        return time.perf_counter() - start


def prepare(transform: str, program: str, *sizes: str) -> Contender:
    arrays = []
    for size in sizes:
        element, count = size.split(":")
        arrays.append(np.frombuffer(sys.stdin.buffer.read(int(count)), ELEMENTS[element]))
    if program == "logistic":
        arrays[1] = arrays[1].reshape(len(arrays[2]), -1)
    inputs = [jnp.array(array) for array in arrays]

    spellings = [Contender(loss, transform != "grad", inputs) for loss in PROGRAMS[program]]
    trials = [(spelling.time(1), spelling) for _ in range(10) for spelling in spellings]
    return min(trials, key=lambda trial: trial[0])[1]


def main() -> None:
    # XLA reads its flags when it first computes.
    os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false"
    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_enable_x64", True)
    # On one core, handing each call to another thread only costs time.
    jax.config.update("jax_cpu_enable_async_dispatch", False)

    print(jax.__version__, flush=True)
    contender = None
    while request := sys.stdin.buffer.readline().decode().split():
        if contender and request[0] == "time":
            print(contender.time(int(request[1])), flush=True)
        else:
            contender = prepare(*request)
            print(contender.value)
            print(" ".join(map(repr, contender.gradient)), flush=True)


if __name__ == "__main__":
    main()
