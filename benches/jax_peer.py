"""JAX's side of the comparison. `compare` starts it, pinned to one core, and gives it turns.

It prints JAX's version, and then answers requests on standard input:

    grad|value_and_grad PROGRAM TYPE:BYTES.. count:N..    and then the bytes of each input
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


def free_throw(unroll: int, throw: Array, flight: Any = (0.24, 0.025), steps: int = 38) -> Array:
    gravity, (drag, dt) = 9.81, flight

    def step(_: Array, state: tuple[Array, ...]) -> tuple[Array, ...]:
        x, y, vx, vy = state
        vx -= drag * vx * dt
        vy -= (gravity + drag * vy) * dt
        return x + vx * dt, y + vy * dt, vx, vy

    angle, speed = throw
    x, y = jnp.array([0, 2], throw.dtype)
    start = x, y, speed * jnp.cos(angle), speed * jnp.sin(angle)
    x, y, _, _ = jax.lax.fori_loop(0, steps, step, start, unroll=unroll)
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


def forward_mode(loss: Loss) -> Loss:
    """Has `grad` use `jacfwd`, which suits few parameters, and alone can take a `while_loop`."""

    def of_inputs(point: Array, *data: Any) -> Array:
        def twice(point: Array) -> tuple[Array, Array]:
            value = loss(point, *data)
            return value, value

        fixed = jax.lax.stop_gradient(point)
        slopes, value = jax.jacfwd(twice, has_aux=True)(fixed)
        return value + slopes @ (point - fixed)

    return of_inputs


def bgd_hyperopt(stops: bool, rate: Array, xs: Array, ys: Array, passes: int) -> Array:
    def slope(w: Array) -> Array:
        return 2 * (xs * (ys - xs * w)).mean()

    def goes_on(state: tuple[Array, ...]) -> Array:
        return (state[0] < passes) & (state[2] >= 0.001)

    def descend(state: tuple[Array, ...]) -> tuple[Array, ...]:
        w = state[1] + rate[0] * state[2]
        return state[0] + 1, w, slope(w)

    def descend_or_stay(_: Array, w: Array) -> Array:
        d = slope(w)
        return jnp.where(d < 0.001, w, w + rate[0] * d)

    w = jnp.zeros(())
    if stops:
        w = jax.lax.while_loop(goes_on, descend, (0, w, slope(w)))[1]
    else:
        w = jax.lax.fori_loop(0, passes, descend_or_stay, w)
    return jnp.sqrt(((ys - xs * w) ** 2).sum()) / len(xs)


def brachistochrone(inner: Array) -> Array:
    ys = jnp.concatenate([jnp.ones(1), inner, jnp.zeros(1)])
    speeds = jnp.concatenate([jnp.zeros(1), jnp.sqrt(2 * 9.8 * (1 - ys[1:]))])
    lengths = jnp.sqrt((4 / (len(inner) + 1)) ** 2 + jnp.diff(ys) ** 2)
    return (2 * lengths / (speeds[:-1] + speeds[1:])).sum()


def cart_pole(unroll: bool, actions: Array, start: Array) -> Array:
    def step(state: tuple[Array, ...], action: Array) -> tuple[tuple[Array, ...], Array]:
        x, u, theta, omega = state
        sin, cos = jnp.sin(theta), jnp.cos(theta)
        r = 9 * action + 0.045 * omega**2 * sin
        q = (9.8 * sin - r * cos) / (0.65 - 0.4 * cos**2)
        p = r - 0.045 * q * cos
        x, u, theta, omega = x + 0.02 * u, u + 0.02 * p, theta + 0.02 * omega, omega + 0.02 * q
        margin = (2.4 - jnp.abs(x)) * (0.21 - jnp.abs(theta))
        return (x, u, theta, omega), (0.5 - jnp.maximum(0, margin)) ** 2

    return jax.lax.scan(step, tuple(start), actions, unroll=unroll)[1].sum()


def hmc(dot: Loss, beta: Array, xs: Array, ys: Array) -> Array:
    z = dot(xs, beta)
    return ((ys - 1) * z - jnp.log(1 + jnp.exp(-z))).sum() - (beta**2).sum() / 2000


def hookean_spring(positions: Array, springs: Array, rests: Array) -> Array:
    points, springs = positions.reshape(-1, 2), springs.reshape(-1, 2)
    lengths = jnp.sqrt(((points[springs[:, 0]] - points[springs[:, 1]]) ** 2).sum(1) + 1e-6)
    return 0.5 * ((lengths - rests) ** 2).sum()


def both_modes(*losses: Loss) -> list[Loss]:
    return [*losses, *map(forward_mode, losses)]


DOTS: list[Loss] = [jnp.matmul, lambda x, w: (x * w).sum(1)]

# The idiomatic spellings of each program. The one that is fastest on the inputs is timed.
PROGRAMS: dict[str, list[Loss]] = {
    "log_sum_exp": [jax.nn.logsumexp, log_sum_exp],
    "logistic": [partial(logistic, dot) for dot in DOTS],
    "swish": [swish],
    "swish_one_exp": [swish],
    "swish_batch": [swish_batch],
    "free_throw": both_modes(partial(free_throw, 1), partial(free_throw, 38)),
    "free_throw_n": both_modes(partial(free_throw, 1), partial(free_throw, 10)),
    "line_fit": [line_fit],
    "rosenbrock": [rosenbrock],
    "tanh_rmse": [tanh_rmse],
    "recurrence": [partial(recurrence, unroll) for unroll in (1, 4, 16)],
    "groups": [groups],
    "bgd_hyperopt": [
        *both_modes(partial(bgd_hyperopt, False)),
        forward_mode(partial(bgd_hyperopt, True)),
    ],
    "brachistochrone": [brachistochrone],
    "cart_pole": [partial(cart_pole, False), partial(cart_pole, True)],
    **{f"hmc_{features}": [partial(hmc, dot) for dot in DOTS] for features in (1, 2, 3)},
    "hookean_spring": [hookean_spring],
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
    arrays, counts = [], []
    for size in sizes:
        element, count = size.split(":")
        if element == "count":
            counts.append(int(count))
        else:
            arrays.append(np.frombuffer(sys.stdin.buffer.read(int(count)), ELEMENTS[element]))
    if program.startswith(("logistic", "hmc")):
        arrays[1] = arrays[1].reshape(len(arrays[2]), -1)
    inputs = [jnp.array(array) for array in arrays]

    def contender(loss: Loss) -> Contender:
        return Contender(lambda *inputs: loss(*inputs, *counts), transform != "grad", inputs)

    spellings = [contender(loss) for loss in PROGRAMS[program]]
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
