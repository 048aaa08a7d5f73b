//! The manual: the pages of the repository's `docs/` folder. Start with the [`tutorial`], or with [`kokkos`] if you
//! know Kokkos.
//!
//! This module holds only documentation, and cannot be imported.

// The pages link to each other by label, as in `[text][loops#scans]`, and define their labels as relative paths for a
// Markdown viewer. `manual_links.md` defines the same labels for rustdoc, and wins because it comes first. It is left out
// of documentation tests, so that a failure gives the page's own line number.
macro_rules! pages {
    ($($name:ident: $file:literal $(if $features:meta)?,)*) => {$(
        // Every page is rendered, but its snippets are tested only with the features that they need.
        $(#[cfg(any(not(doctest), $features))])?
        #[cfg_attr(not(doctest), doc = include_str!("manual_links.md"))]
        #[doc = include_str!(concat!("../docs/", $file))]
        pub mod $name {}
    )*};
}

pages! {
    algorithms: "algorithms.md",
    amd: "amd.md",
    back_ends: "back-ends.md",
    blueprint: "blueprint.md" if feature = "blueprint",
    blueprint_domains: "blueprint-domains.md" if feature = "blueprint",
    blueprint_files: "blueprint-files.md" if feature = "blueprint",
    body_language: "body-language.md",
    coherence: "coherence.md",
    distributed: "distributed.md" if feature = "mpi",
    examples: "examples.md",
    fusion: "fusion.md",
    interop: "interop.md" if all(feature = "ndarray", feature = "npy"),
    kokkos: "kokkos.md",
    linalg: "linalg.md" if feature = "linalg",
    loops: "loops.md",
    lowflow: "lowflow.md",
    performance: "performance.md",
    pitfalls: "pitfalls.md",
    porting: "porting.md",
    profiling: "profiling.md",
    recipes: "recipes.md",
    teams: "teams.md",
    tutorial: "tutorial.md",
}
