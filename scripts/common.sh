# shellcheck shell=bash
# What .ci/run and scripts/bundle share. Source it from the repository's root.

export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$PWD/target}
# shellcheck disable=SC2034
shared=$(dirname "$PWD")/shared

# The cargo flags that select every test whose result depends on the back end: those of the loops, and those of meshes.
# The stencil is there for its machine code.
loop_tests=(--features dualview/linalg --lib) mesh_tests=()
shopt -s nullglob
for source in tests/*.rs tests/*/main.rs examples/*/main.rs; do
    name=$(basename "${source%/main.rs}" .rs) kind=${source%%s/*}
    case $name in
        complex | distributed | hip | manual | stencil | summa) ;;
        blueprint*) mesh_tests+=("--$kind" "$name") ;;
        *) loop_tests+=("--$kind" "$name") ;;
    esac
done
# shellcheck disable=SC2034
test_targets=("${loop_tests[@]}" "${mesh_tests[@]}")

# These are apart, since the first needs other features, and the second matters only on a device.
# shellcheck disable=SC2034
optional_tests=(--no-default-features --features "dlpack,ndarray,npy,num-complex" --test complex --test interop)
# shellcheck disable=SC2034
differential_tests=(--package differential --features on-device --test 'differential_*')
