//! Dense linear algebra on views of rank 2 and their slices, in any layout, for `f32` and `f64`. It needs the feature
//! `linalg`.
//!
//! Each function takes [where to run](crate::Executor) first, which may be an [`Offload`] with a [`Policy`], and then
//! BLAS's arguments in BLAS's order. A call that is refused changes nothing. [The manual](crate::manual::linalg) has an
//! overview. The examples of the functions take `exec` to be `Exec::from_env()?`.
//!
//! ```
//! use dualview::linalg::{self, Offload, Policy, Transpose, Triangle};
//! use dualview::prelude::*;
//!
//! let exec = Offload::new(&Exec::from_env()?, Policy::OffloadKeepDataResident);
//! let a = DualView::from_vec("a", [2, 2], vec![4.0, 2.0, 2.0, 10.0])?;
//! let (mut l, mut product) = (a.try_clone()?, DualView::zeros("product", [2, 2])?);
//! linalg::potrf(&exec, Triangle::Lower, &mut l)?;
//! linalg::zero_triangle(&exec, Triangle::Upper, &mut l)?;
//! linalg::gemm(&exec, Transpose::No, Transpose::Yes, 1.0, &l, &l, 0.0, &mut product)?;
//! assert!(linalg::distance(&exec, &a, &product)? < 1e-14);
//! # Ok::<(), dualview::Error>(())
//! ```

mod blas;
mod call;
mod cyclic;
mod dispatch;
mod factor;
mod float;
mod host;
mod libraries;
mod offload;
mod operands;
mod options;
mod packing;
mod parts;
mod portable;
mod residual;
mod vendor;

pub use blas::{gemm, syrk, trmm, trsm};
pub use cyclic::{block_to_cyclic, cyclic_to_block};
pub use dispatch::{Provider, provider};
pub use factor::{potrf, trtri};
pub use float::Float;
pub use offload::{Offload, Policy};
pub use options::{Diagonal, Side, Transpose, Triangle};
pub use packing::{pack, pack_triangle, unpack, unpack_triangle, zero_triangle};
pub use residual::{distance, distance_from_identity};
