#!/usr/bin/env python3
"""Check that ParFlow's pftools reads every .pfb file in DIR as a plain struct-based reader does."""

import argparse
import importlib
import struct
import sys
from itertools import product
from pathlib import Path

Header = dict[str, float]
HEADER_KEYS = ("x", "y", "z", "nx", "ny", "nz", "dx", "dy", "dz", "n_subgrids")


def read_with_struct(path: Path) -> tuple[Header, list[float]]:
    """Return the header, and the values with x fastest."""
    raw = path.read_bytes()
    fields = struct.unpack_from(">3d3i3di", raw)
    nx, ny, nz = fields[3:6]
    cells: dict[tuple[int, int, int], float] = {}
    offset = 64
    for _ in range(fields[-1]):
        x, y, z, sx, sy, sz = struct.unpack_from(">6i", raw, offset)
        block = struct.unpack_from(f">{sx * sy * sz}d", raw, offset + 36)
        places = product(range(z, z + sz), range(y, y + sy), range(x, x + sx))
        cells.update(zip(places, block, strict=True))
        offset += 36 + 8 * len(block)
    values = [cells[cell] for cell in product(range(nz), range(ny), range(nx))]
    return dict(zip(HEADER_KEYS, fields, strict=True)), values


def read_with_pftools(path: Path) -> tuple[Header, list[float]]:
    """Return the same through pftools, taking the sizes from the array it gives."""
    # Imported by name because pftools ships no type information.
    io = importlib.import_module("parflow.tools.io")
    with io.ParflowBinaryReader(str(path)) as reader:
        header = {key: reader.header[key] for key in HEADER_KEYS}
    array = io.read_pfb(str(path))
    header["nz"], header["ny"], header["nx"] = array.shape
    return header, array.ravel().tolist()


def main() -> int:
    """Return 0 if there are files and the two readers agree on all of them."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", metavar="DIR", type=Path)
    files = sorted(parser.parse_args().folder.glob("*.pfb"))
    wrong = [
        file for file in files if read_with_struct(file) != read_with_pftools(file)
    ]
    for file in wrong:
        print(f"{file}: pftools reads something else")
    print(f"pftools agrees on {len(files) - len(wrong)} of {len(files)} files")
    return 0 if files and not wrong else 1


if __name__ == "__main__":
    sys.exit(main())
