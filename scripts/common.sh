# shellcheck shell=bash
# What .ci/run and scripts/bundle share. Source it from the repository's root.

export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$PWD/target}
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
differential_tests=(--package differential --test 'differential_*')

# Runs a cargo command on a crate that uses dualview as anyone else would. Its test is the acceptance contract, and its
# examples are the reference workloads of whole time steps.
reference() {
    local crate=$CARGO_TARGET_DIR/acceptance command=$1 name
    shift
    mkdir -p "$crate"
    cp Cargo.lock "$crate"
    cat >"$crate/Cargo.toml" <<TOML
[package]
name = "acceptance"
edition = "2024"

[workspace]

[dependencies]
dualview = { path = '$PWD' }

[[test]]
name = "contract"
path = '$shared/acceptance/contract.rs'

# As in the workspace, so that its dependencies need not be built again.
[profile.dev]
debug = "line-tables-only"
TOML
    for name in steps hydro solver; do
        printf "[[example]]\nname = '%s'\npath = '%s'\n" "$name" "$shared/workloads/$name.rs"
    done >>"$crate/Cargo.toml"
    cargo "$command" --manifest-path "$crate/Cargo.toml" "$@"
}

contract() {
    reference test --test contract "$@"
}
