//! Where NVRTC is, and what it makes for a card.

use crate::device::gpu::toolchain::{CompileTarget, Floats, Installation, Toolchain};
use std::ffi::c_int;

pub(in crate::device) static NVRTC: Toolchain = Toolchain {
    name: "NVRTC",
    prefix: "nvrtc",
    generations: &[13, 12],
    reports_generation: true,
    can_coexist: true,
    root_variables: &["CUDA_HOME", "CUDA_PATH"],
    default_root: "/usr/local/cuda",
    // On Windows, CUDA 13 has moved them down a level.
    library_folders: if cfg!(windows) { &["bin/x64", "bin"] } else { &["lib64"] },
    header: dualview_compiler::kernels::CUDA.text,
    options: |architecture, floats| {
        let floats = match floats {
            Floats::Exact => "--fmad=false",
            Floats::Fused => "--fmad=true",
            Floats::Fast => "--use_fast_math",
        };
        let architecture = format!("--gpu-architecture={architecture}");
        [&architecture, "--std=c++17", floats, "-default-device"].map(String::from).into()
    },
    target: |nvrtc, architecture| match supported(nvrtc) {
        Some(supported) => target_among(&supported, architecture)
            .map_err(|oldest| format!("{nvrtc} compiles only for sm_{oldest} and later: install an earlier NVRTC")),
        // This NVRTC cannot list its targets. The kernel that is built when the card is opened shows whether it works.
        None => Ok(cubin(architecture)),
    },
};

/// The compute capabilities that this NVRTC compiles for, as in 90 for sm_90. There is at least one.
pub(super) fn supported(nvrtc: &Installation) -> Option<Vec<c_int>> {
    type Query = unsafe extern "C" fn(*mut c_int) -> c_int;
    // SAFETY: `nvrtc.h` declares both with this type. The second fills in as many numbers as the first counts.
    unsafe {
        let (count_them, list_them): (Query, Query) =
            (nvrtc.function("GetNumSupportedArchs")?, nvrtc.function("GetSupportedArchs")?);
        let mut count = 0;
        let mut list = (count_them(&mut count) == 0 && count > 0).then(|| vec![0; count as usize])?;
        (list_them(list.as_mut_ptr()) == 0).then_some(list)
    }
}

/// Machine code if the card is among `supported`, or else PTX for the nearest older card, which the driver translates.
/// The error is the oldest of `supported`.
pub(super) fn target_among(supported: &[c_int], architecture: &str) -> Result<CompileTarget, c_int> {
    let card = architecture.trim_start_matches("sm_").parse().expect("an architecture is `sm_` and a number");
    match supported.iter().filter(|&&capability| capability <= card).max() {
        Some(&nearest) if nearest == card => Ok(cubin(architecture)),
        Some(nearest) => {
            Ok(CompileTarget { architecture: format!("compute_{nearest}"), image: "PTX", is_native: false })
        }
        None => Err(supported.iter().copied().min().unwrap_or(card)),
    }
}

fn cubin(architecture: &str) -> CompileTarget {
    CompileTarget { architecture: architecture.into(), image: "CUBIN", is_native: true }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_card_that_nvrtc_does_not_list_gets_ptx_for_the_nearest_older_one() {
        let target = |card| target_among(&[75, 80, 90, 120], card).map(|target| (target.architecture, target.image));
        assert_eq!(target("sm_90"), Ok(("sm_90".into(), "CUBIN")));
        assert_eq!(target("sm_110"), Ok(("compute_90".into(), "PTX")));
        assert_eq!(target("sm_130"), Ok(("compute_120".into(), "PTX")));
        assert_eq!(target("sm_70"), Err(75));
    }
}
