#!/usr/bin/env python3
"""Check that real Conduit loads and verifies the Blueprint files that we write."""

import argparse
import importlib
import json
import struct
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

# Imported by name because they ship no type information.
conduit = importlib.import_module("conduit")
blueprint = importlib.import_module("conduit.blueprint")
relay = importlib.import_module("conduit.relay.io")
root_sets = importlib.import_module("conduit.relay.io.blueprint")
numpy = importlib.import_module("numpy")

PROTOCOLS = ("json", "yaml", "conduit_json", "conduit_base64_json", "conduit_bin")
# Conduit misreads these in its own files too: its bare readers have no uint64, and
# its conduit_json reader unescapes text twice.
MISREAD = {("json", "/u64"), ("yaml", "/u64"), ("conduit_json", "/backslash")}


def leaves(node: Any, has_types: bool, path: str = "") -> Iterator[tuple[str, object]]:
    """Yield each leaf's path and content. Floats are in a form that tells -0 from 0."""
    dtype = node.dtype()
    if dtype.is_object() or dtype.is_list():
        names = node.child_names() or range(node.number_of_children())
        for number, name in enumerate(names):
            yield from leaves(node.child(number), has_types, f"{path}/{name}")
    elif dtype.is_number():
        numbers = numpy.atleast_1d(node.value()).tolist()
        exact = [n.hex() if isinstance(n, float) else n for n in numbers]
        yield path, (dtype.name() if has_types else None, exact)
    else:
        yield path, None if dtype.is_empty() else node.value()


def load(path: Path) -> Any:
    """Load a tree or a root set."""
    node = conduit.Node()
    if path.suffix == ".root":
        root_sets.load_mesh(node, str(path))
    else:
        relay.load(node, str(path), path.suffix[1:])
    return node


def verify(mesh: Any) -> None:
    """Raise ValueError unless the mesh has a domain and Conduit accepts it."""
    info = conduit.Node()
    if mesh.number_of_children() == 0 or not blueprint.mesh.verify(mesh, info):
        raise ValueError(f"verify fails: {info.to_yaml()}")


def check_sample(path: Path) -> None:
    """Compare a file with the expected.conduit_bin beside it."""
    loaded = load(path)
    if path.parent.name.startswith("mesh"):
        verify(loaded)
    is_root = path.suffix == ".root"
    protocol = (
        json.loads(path.read_bytes())["protocol"]["name"]
        if is_root
        else path.suffix[1:]
    )
    has_types = protocol.startswith("conduit_")
    found = dict(leaves(loaded, has_types))
    expected = dict(leaves(load(path.with_name("expected.conduit_bin")), has_types))
    keys = [key for key in found | expected if (protocol, key) not in MISREAD]
    wrong = [key for key in keys if found.get(key, 0) != expected.get(key, 0)]
    if wrong:
        raise ValueError(f"differs at {', '.join(wrong)}")


def check_lowflow(path: Path) -> None:
    """Compare each field with the .pfb file of the same step."""
    mesh = load(path)
    verify(mesh)
    domain = mesh["domain_000000"]
    name, step = path.name.rsplit(".cycle_", 1)[0], int(domain["state/cycle"])
    files = sorted(path.parent.glob(f"{name}.out.*.{step:05}.pfb"))
    if not files or len(files) != domain["fields"].number_of_children():
        raise ValueError("its fields are not those of the .pfb files")
    for file in files:
        raw, field = file.read_bytes(), domain["fields"][file.name.split(".")[-3]]
        coordset = domain["topologies"][field["topology"]]["coordset"]
        cells = tuple(domain["coordsets"][coordset]["dims"][axis] - 1 for axis in "ijk")
        values = numpy.asarray(field["values"], ">f8").tobytes()
        if cells != struct.unpack_from(">3i", raw, 24) or values != raw[100:]:
            raise ValueError(f"differs from {file.name}")


def main() -> int:
    """Return 0 if each folder has files and Conduit reads all of them as expected."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "samples", type=Path, help="the folder that was BLUEPRINT_SAMPLES"
    )
    parser.add_argument(
        "lowflow", type=Path, help="results of lowflow solve --blueprint"
    )
    arguments = parser.parse_args()
    groups = [(check_sample, arguments.samples, f"*/tree.{name}") for name in PROTOCOLS]
    groups += [(check_sample, arguments.samples, "*/*.root")]
    groups += [(check_lowflow, arguments.lowflow, "*.root")]
    passed = failed = 0
    for check, folder, pattern in groups:
        paths = sorted(folder.glob(pattern))
        if not paths:
            print(f"{folder} has no {pattern}")
            failed += 1
        for path in paths:
            try:
                check(path)
                passed += 1
            except (OSError, RuntimeError, ValueError) as error:
                print(f"{path}: {error}")
                failed += 1
    print(f"Conduit {conduit.about()['version']}: {passed} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
