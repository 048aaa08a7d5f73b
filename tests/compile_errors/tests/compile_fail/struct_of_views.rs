use dualview::prelude::*;

#[derive(Views)]
struct Unmarked {
    u: DualView<f64, 1>,
    #[views(shared)]
    step: f64,
}

#[derive(Views)]
struct State {
    u: DualView<f64, 1>,
    #[views(copy)]
    time: f64,
}

fn assigns_a_copy(exec: &Exec, state: &mut State) -> dualview::Result<()> {
    parallel_for!(exec, 0..4, write(state), |_| state.time += 1.0)
}

fn writes_what_it_reads(exec: &Exec, state: &State) -> dualview::Result<()> {
    parallel_for!(exec, 0..4, read(state.u), |i| state.u[i] = 1.0)
}

fn stencil_in_place(exec: &Exec, state: &mut State) -> dualview::Result<()> {
    parallel_for!(exec, 1..4, write(state), |i| state.u[i] = state.u[i - 1])
}

fn main() {}
