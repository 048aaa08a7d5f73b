//! Arrays from and to other libraries through [DLPack](https://dmlc.github.io/dlpack/latest/), without a copy. It needs the
//! feature `dlpack`.
//!
//! The tensors are those of the crate [`dlpark`], in the versioned form or the legacy one. Its feature `pyo3` speaks Python's
//! side of the protocol, as `examples/from_python` shows.
//!
//! ```
//! # use dualview::{dlpack, prelude::*};
//! let exec = Exec::from_env()?;
//! let tensor: dlpack::Tensor = dlpack::Export::new(&exec, DualView::from_vec("x", [2], vec![1.0, 2.0])?)?.tensor()?;
//! // SAFETY: nothing else holds the tensor's cells.
//! let mut x = unsafe { dlpack::import_mut::<f64, 1>("x", tensor) }?;
//! parallel_for!(&exec, 0..2, write(x), |i| x[i] += 0.5)?;
//! assert_eq!(x.to_vec()?, [1.5, 2.5]);
//! # Ok::<(), dualview::Error>(())
//! ```

mod element;
mod export;
mod import;

pub use dlpark;
pub use element::DlpackElement;
pub use export::Export;
pub use import::{exec_on, import, import_mut, stream_on};

/// A tensor in DLPack's versioned form, which can be read-only. Dropping it calls its deleter.
pub type Tensor = dlpark::versioned::Dlpack;
