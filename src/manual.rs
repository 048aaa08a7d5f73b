//! Every Rust snippet of the manual is a documentation test. The README's are the crate's own.

macro_rules! pages {
    ($($(#[$feature:meta])? $name:ident: $file:literal,)*) => {$(
        $(#[$feature])?
        #[doc = include_str!(concat!("../docs/", $file))]
        mod $name {}
    )*};
}

pages! {
    algorithms: "algorithms.md",
    amd: "amd.md",
    back_ends: "back-ends.md",
    #[cfg(feature = "blueprint")]
    blueprint: "blueprint.md",
    #[cfg(feature = "blueprint")]
    blueprint_files: "blueprint-files.md",
    body_language: "body-language.md",
    coherence: "coherence.md",
    #[cfg(feature = "mpi")]
    distributed: "distributed.md",
    examples: "examples.md",
    #[cfg(all(feature = "ndarray", feature = "npy"))]
    interop: "interop.md",
    kokkos: "kokkos.md",
    #[cfg(feature = "linalg")]
    linalg: "linalg.md",
    loops: "loops.md",
    lowflow: "lowflow.md",
    performance: "performance.md",
    pitfalls: "pitfalls.md",
    profiling: "profiling.md",
    teams: "teams.md",
    tutorial: "tutorial.md",
}
