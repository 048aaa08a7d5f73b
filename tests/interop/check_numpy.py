#!/usr/bin/env python3
"""Write .npy files with real NumPy for numpy.rs to read, or check those it wrote."""

import argparse
import itertools
import math
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
DTYPES = ["bool", *INTEGERS, "float32", "float64", "complex64", "complex128"]
SHAPES: list[tuple[int, ...]] = [(), (5,), (2, 3, 4), (2, 0, 4)]
ORDERS: list[Literal["C", "F"]] = ["C", "F"]
BYTE_ORDERS: list[Literal["little", "big"]] = ["little", "big"]


def cells(dtype: str, count: int) -> NDArray[Any]:
    """Give the values that numpy.rs expects, in row-major order."""
    at = np.arange(count, dtype=np.int64)
    if dtype == "bool":
        return at % 3 == 0
    if dtype in INTEGERS:
        return ((at - 7) * 0x0123_4567_89AB_CDEF).astype(dtype)
    return ((at - 7) / 3 + (1j * at if "complex" in dtype else 0)).astype(dtype)


def cases() -> Iterator[tuple[str, NDArray[Any]]]:
    """Yield each array with its name."""
    for dtype, order, shape in itertools.product(DTYPES, ORDERS, SHAPES):
        array = cells(dtype, math.prod(shape)).reshape(shape).copy(order)
        yield f"{dtype}-{order}-{'x'.join(map(str, shape))}", array


def write(folder: Path) -> None:
    """Write each array in each byte order and version of the format."""
    for (name, array), ends, version in itertools.product(
        cases(), BYTE_ORDERS, (1, 2, 3)
    ):
        stored = array.astype(array.dtype.newbyteorder(ends))
        with (folder / f"numpy-{name}-{ends}-{version}.npy").open("wb") as file:
            np.lib.format.write_array(file, stored, version=(version, 0))


def check(folder: Path) -> None:
    """Exit unless each file has the right type, shape, order and values."""
    for (name, array), kind in itertools.product(cases(), ("whole", "slice")):
        found = np.load(folder / f"{kind}-{name}.npy", allow_pickle=False)
        same_form = found.dtype == array.dtype and found.flags.fnc == array.flags.fnc
        if not (same_form and np.array_equal(found, array)):
            sys.exit(f"{kind}-{name}.npy holds {found!r}, not {array!r}")


def main() -> None:
    """Do what the command line asks."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("verb", choices=("write", "check"))
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    (write if arguments.verb == "write" else check)(arguments.folder)


if __name__ == "__main__":
    main()
