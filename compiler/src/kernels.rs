//! The C++ that is written by hand, in `kernels/`, and the sizes on which it and the host agree.

/// The threads in a thread block, unless a team loop asks for fewer.
pub const BLOCK_THREADS: usize = 256;

/// The `u64`s in a fault record: the ticket, then the payload.
pub const FAULT_WORDS: usize = 32;

/// Every device allocation is aligned to this many bytes.
pub const ALIGNMENT: usize = 256;

/// A file in `kernels/`.
#[derive(Clone, Copy)]
pub struct File {
    pub name: &'static str,
    pub text: &'static str,
}

macro_rules! files {
    ($($visibility:vis $constant:ident = $name:literal;)*) => {$(
        $visibility static $constant: File = File { name: $name, text: include_str!(concat!("../kernels/", $name)) };
    )*};
}

files! {
    pub(crate) ATOMIC = "atomic.h";
    pub(crate) BLOCK = "block.h";
    pub COMPACT = "compact.cpp";
    pub COPY = "copy.cpp";
    pub CUDA = "cuda.h";
    pub(crate) DIRECT = "direct.h";
    pub(crate) FUSED = "fused.h";
    pub HIP = "hip.h";
    pub(crate) MATH = "math.h";
    pub(crate) PRELUDE = "prelude.h";
    pub RADIX = "radix.h";
    pub RADIX_COUNT = "radix_count.cpp";
    pub RADIX_PASS = "radix_pass.cpp";
    pub(crate) REDUCE = "reduce.h";
    pub(crate) SCAN = "scan.h";
    pub(crate) SCATTER = "scatter.h";
    pub(crate) TEAM = "team.h";
    pub TILE_STATES = "tile_states.h";
    pub(crate) VIEW = "view.h";
    pub(crate) MAPPING = "mapping.h";
}
