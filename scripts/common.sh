# shellcheck shell=bash
# What .ci/run and scripts/bundle share. Source it from the repository's root.

export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$PWD/target}
shared=$(dirname "$PWD")/shared

# The cargo flags that select every test whose result depends on the back end. The stencil is there for its machine code.
test_targets=(--lib)
shopt -s nullglob
for source in tests/*.rs tests/*/main.rs examples/*/main.rs; do
    name=$(basename "${source%/main.rs}" .rs)
    case $source in
        tests/compile_fail* | tests/complex/* | tests/distributed/* | examples/summa/* | tests/hip.rs | tests/stencil.rs) ;;
        tests/*) test_targets+=(--test "$name") ;;
        examples/*) test_targets+=(--example "$name") ;;
    esac
done

# These are apart, since the first needs the library built again, and the second matters only on a device.
# shellcheck disable=SC2034
complex_tests=(--no-default-features --features num-complex --test complex)
# shellcheck disable=SC2034
differential_tests=(--workspace --test 'differential_*')

# shellcheck disable=SC2034
mpi_programs=(--features mpi --example lowflow --example summa --test distributed)

# Runs `cargo test` on the acceptance contract, as the test of a crate that uses dualview as anyone else would.
contract() {
    local crate=$CARGO_TARGET_DIR/acceptance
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
    cargo test --manifest-path "$crate/Cargo.toml" "$@"
}
