//! Where hipRTC is, and what it can compile for.

use crate::device::gpu::toolchain::{CompileTarget, Floats, Installation, Toolchain};
use libloading::Library;
use std::ffi::{CStr, c_char, c_int};
use std::path::Path;

pub(in crate::device) static HIPRTC: Toolchain = Toolchain {
    name: "hipRTC",
    prefix: "hiprtc",
    generations: &[7, 6],
    reports_generation: false,
    // A second hipRTC would compile with the `libamd_comgr` that was loaded for the first.
    can_coexist: false,
    root_variables: &["HIP_PATH", "ROCM_PATH"],
    default_root: "/opt/rocm",
    library_folders: &["lib"],
    header: dualview_compiler::kernels::HIP.text,
    options: |architecture, floats| {
        // `-ffast-math` would also assume that there is no NaN, which NVRTC's option does not.
        let rounding = match floats {
            Floats::Fast => ["-fgpu-flush-denormals-to-zero", "-fno-hip-fp32-correctly-rounded-divide-sqrt"],
            _ => ["-fno-gpu-flush-denormals-to-zero", "-fhip-fp32-correctly-rounded-divide-sqrt"],
        };
        let contraction = if floats == Floats::Exact { "-ffp-contract=off" } else { "-ffp-contract=fast" };
        let architecture = format!("--offload-arch={architecture}");
        // The atomic instructions are "unsafe" on the host's memory, where no view lies, and on subnormal `f32`s, which
        // `compiler/kernels/atomic.h` keeps from them.
        [&architecture, "-std=c++17", "-O3", "-w", "-munsafe-fp-atomics", contraction]
            .iter()
            .chain(&rounding)
            .map(|option| option.to_string())
            .collect()
    },
    target,
};

/// hipRTC crashes on an architecture that it does not know, so the library that it compiles with is asked first.
fn target(hiprtc: &Installation, architecture: &str) -> Result<CompileTarget, String> {
    let known = architectures(&hiprtc.path, hiprtc.release)
        .ok_or("hipRTC is installed only in part: it cannot list its targets")?;
    if !known.iter().any(|known| known == architecture) {
        return Err(format!("this hipRTC cannot compile for {architecture}, only for {}", known.join(", ")));
    }
    Ok(CompileTarget { architecture: architecture.into(), image: "Code", is_native: true })
}

fn architectures(hiprtc: &Path, release: c_int) -> Option<Vec<String>> {
    // Both may be installed, and hipRTC has used the later one since ROCm 6.4.
    let versions = if release < 60_400_000 { [2, 3] } else { [3, 2] };
    // SAFETY: a library of this name is AMD's code object manager, whose header declares these two functions. It gives
    // a static C string for each number below the count.
    unsafe {
        let open = |version| Library::new(hiprtc.with_file_name(format!("libamd_comgr.so.{version}"))).ok();
        // hipRTC will load it too, and LLVM does not expect to be started twice.
        let library = Box::leak(Box::new(versions.into_iter().find_map(open)?));
        let count_them = library.get::<unsafe extern "C" fn(&mut usize) -> c_int>("amd_comgr_get_isa_count").ok()?;
        let name_of =
            library.get::<unsafe extern "C" fn(usize, &mut *const c_char) -> c_int>("amd_comgr_get_isa_name").ok()?;
        let name = |number| {
            let mut name = std::ptr::null();
            let name = (name_of(number, &mut name) == 0).then(|| CStr::from_ptr(name).to_string_lossy())?;
            // As in `amdgcn-amd-amdhsa--gfx90a`.
            Some(name.rsplit("--").next()?.to_owned())
        };
        let mut count = 0;
        (count_them(&mut count) == 0).then(|| (0..count).map(name).collect())?
    }
}
