"""Checks the extension module against the original Python code. With --gpu, also on PyTorch's and CuPy's arrays."""

import argparse
import gc
from collections.abc import Callable
from typing import Any

import numpy as np
import stencil

STEPS = 7
START = np.random.default_rng(1).random((301, 203))


def laplacian(u: Any) -> Any:
    return u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:] - 4.0 * u[1:-1, 1:-1]


def smooth(u: Any, steps: int) -> None:
    for _ in range(steps):
        u[1:-1, 1:-1] += 0.125 * laplacian(u)


def check(
    name: str,
    make: Callable[[Any], Any],
    from_dlpack: Callable[[Any], Any],
    to_numpy: Callable[[Any], Any],
) -> None:
    parts: list[Callable[[Any], Any]] = [
        lambda u: u,
        lambda u: u.T,
        lambda u: u[3:90, 5:70],
        lambda u: u[::2, ::3],
    ]
    for part in parts:
        u, expected = make(START), START.copy()
        assert stencil.smooth(part(u), STEPS) == 0, "cells were moved"
        smooth(part(expected), STEPS)
        np.testing.assert_array_equal(to_numpy(u), expected)

    result = from_dlpack(stencil.laplacian(make(START)))
    # If the result had been freed, these would reuse its memory.
    gc.collect()
    _others = [stencil.laplacian(make(2 * START)) for _ in range(3)]
    np.testing.assert_array_equal(to_numpy(result), np.pad(laplacian(START), 1))
    print(f"{name}: the original's bits, in place, with no transfer")


def check_refusals() -> None:
    frozen = START.copy()
    frozen.flags.writeable = False
    stencil.laplacian(frozen)
    wrong = {
        "read-only": frozen,
        "float32, not float64": START.astype("f4"),
        "1 axes": START[0],
        "backwards": START[::-1],
    }
    for cause, array in wrong.items():
        with np.testing.assert_raises_regex(ValueError, cause):
            stencil.smooth(array, 1)


def check_gpu() -> None:
    import cupy
    import torch

    # Each array gets its values only after a long wait on the current stream, which the loops must follow.
    def late_tensor(cells: Any) -> Any:
        values = torch.as_tensor(cells, device="cuda")
        tensor = torch.zeros_like(values)
        torch.cuda._sleep(200_000_000)
        return tensor.add_(values)

    wait = cupy.RawKernel(
        'extern "C" __global__ void wait() { for (auto end = clock64() + 200000000; clock64() < end;); }',
        "wait",
    )

    def late_array(cells: Any) -> Any:
        values = cupy.asarray(cells)
        array = cupy.zeros_like(values)
        wait((1,), (1,), ())
        array += values
        return array

    check("PyTorch on the host", torch.tensor, torch.from_dlpack, torch.Tensor.numpy)
    for name, stream in [
        ("the default stream", torch.cuda.default_stream()),
        ("another stream", torch.cuda.Stream()),
    ]:
        with torch.cuda.stream(stream):
            check(
                f"PyTorch on {name}",
                late_tensor,
                torch.from_dlpack,
                lambda tensor: tensor.cpu().numpy(),
            )
    for name, stream in [
        ("the default stream", cupy.cuda.Stream.null),
        ("another stream", cupy.cuda.Stream(non_blocking=True)),
    ]:
        with stream:
            check(f"CuPy on {name}", late_array, cupy.from_dlpack, cupy.asnumpy)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpu", action="store_true")
    on_gpu = parser.parse_args().gpu
    check("NumPy", np.array, np.from_dlpack, np.asarray)
    check_refusals()
    if on_gpu:
        check_gpu()
