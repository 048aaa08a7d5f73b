//! Linear algebra against naive loops, on the back end that `DUALVIEW_EXEC` names and under every policy.

mod dense;
mod factors;
mod held;
mod policies;
mod products;
mod rearranging;
mod refusals;
mod vendor;

use dualview::Exec;
use dualview::linalg::{Diagonal, Offload, Policy, Side, Transpose, Triangle};

const TRANSPOSES: [Transpose; 2] = [Transpose::No, Transpose::Yes];
const TRIANGLES: [Triangle; 2] = [Triangle::Lower, Triangle::Upper];
const DIAGONALS: [Diagonal; 2] = [Diagonal::NonUnit, Diagonal::Unit];
const SIDES: [Side; 2] = [Side::Left, Side::Right];

fn exec() -> Exec {
    Exec::from_env().unwrap()
}

fn policies() -> Vec<Offload> {
    let exec = exec();
    Policy::ALL.iter().map(|&policy| Offload::new(&exec, policy)).collect()
}

/// Every way to take one from each.
fn pairs<A: Clone, B: Clone>(first: impl IntoIterator<Item = A>, second: impl AsRef<[B]>) -> Vec<(A, B)> {
    first.into_iter().flat_map(|a| second.as_ref().iter().map(move |b| (a.clone(), b.clone()))).collect()
}
