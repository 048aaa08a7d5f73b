//! What the real compilers make of the kernels that other programs dumped. None of this needs a card.

use super::cache::{KernelCache, digest};
use super::strided;
use super::toolchain::{Floats, Toolchain};
use crate::device::cuda::card::OLDEST_CAPABILITY;
use crate::device::cuda::nvrtc::NVRTC;
use crate::error::Error;
use parking_lot::Mutex;
use std::path::{Path, PathBuf};

/// The most kernels that are compiled as one program.
const BATCH: usize = 40;

/// A kernel, cut after its last `#include`, with the headers filled in.
struct Dumped {
    head: String,
    body: String,
    path: PathBuf,
}

fn dumped() -> Vec<Dumped> {
    let folder = std::env::var_os("DUALVIEW_DUMP").expect("DUALVIEW_DUMP is not set");
    let read = |path: &Path| std::fs::read_to_string(path).unwrap();
    let included = |line: &&str| match line.strip_prefix("#include ") {
        Some(name) => read(&Path::new(&folder).join(name.trim_matches('"'))),
        None => format!("{line}\n"),
    };
    let cut = |path: PathBuf| {
        let text = read(&path);
        let lines = Vec::from_iter(text.lines());
        let (head, body) =
            lines.split_at(lines.iter().rposition(|line| line.starts_with("#include ")).map_or(0, |last| last + 1));
        Dumped { head: head.iter().map(included).collect(), body: body.join("\n"), path }
    };
    let files = std::fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
    let kernels =
        Vec::from_iter(files.filter(|path| path.extension().is_some_and(|extension| extension == "cpp")).map(cut));
    assert!(!kernels.is_empty(), "no kernel was dumped");
    kernels
}

/// Kernels with one head as one program, since reading the headers takes most of a compiler's time.
fn program(kernels: &[Dumped]) -> String {
    let renamed = |(n, Dumped { body, .. }): (usize, &Dumped)| {
        format!("#define dualview_kernel kernel_{n}\nnamespace dump_{n} {{\n{body}\n}}\n#undef dualview_kernel\n")
    };
    match kernels {
        [only] => only.head.clone() + &only.body,
        _ => kernels[0].head.clone() + &String::from_iter(kernels.iter().enumerate().map(renamed)),
    }
}

/// If the code of a product and a sum changes with `Fused`, and that of `fma` does not, they are otherwise apart.
fn assert_rounds_as_asked(compile: impl Fn(&str, Floats) -> Vec<u8>) {
    let changes = |value, floats| {
        let kernel = format!("extern \"C\" __global__ void k(float* x) {{ x[3] = {value}; }}");
        machine_code(&compile(&kernel, Floats::Exact)) != machine_code(&compile(&kernel, floats))
    };
    let values = ["x[0] * x[1] + x[2]", "fmaf(x[0], x[1], x[2])", "x[0] / x[1]"];
    assert_eq!(values.map(|value| changes(value, Floats::Fused)), [true, false, false]);
    assert!(changes(values[0], Floats::Fast) && changes(values[2], Floats::Fast));
}

/// The executable sections of a 64-bit ELF file.
fn machine_code(image: &[u8]) -> Vec<&[u8]> {
    let number =
        |at: usize, len: usize| image[at..at + len].iter().rfold(0, |high, &byte| high << 8 | usize::from(byte));
    let headers = (0..number(0x3c, 2)).map(|section| number(0x28, 8) + 64 * section);
    let code = headers.filter(|header| number(header + 8, 8) & 4 != 0);
    code.map(|header| &image[number(header + 24, 8)..][..number(header + 32, 8)]).collect()
}

fn compile_every_dumped_kernel(toolchain: &'static Toolchain, architecture: &str) {
    let mut kernels = dumped();
    kernels.push(Dumped {
        head: String::new(),
        body: strided::SOURCE.into(),
        path: "compiler/kernels/copy.cpp".into(),
    });
    kernels.sort_by(|a, b| (a.head.len(), &a.head).cmp(&(b.head.len(), &b.head)));

    let compiler = toolchain.compiler_for(architecture, i32::MAX, 0).unwrap();
    let compile = |source: &str, floats| compiler.prepare(source, floats).run();
    assert_rounds_as_asked(|source, floats| compile(source, floats).unwrap());
    // The kernel cache remembers which have compiled, as an empty image under a key of its own.
    let (total, cache) = (kernels.len(), KernelCache::from_env());
    let remember = |kernel: &Dumped, verdict| {
        let key = compiler.prepare(&program(std::slice::from_ref(kernel)), Floats::Exact).key();
        cache.load_or_make(digest([&key.to_le_bytes()[..], b"compiles"]), || verdict, |_| Ok(())).is_ok()
    };
    kernels.retain(|kernel| !remember(kernel, Err(Error::invalid("it has not been compiled"))));
    let batches = Vec::from_iter(kernels.chunk_by(|a, b| a.head == b.head).flat_map(|alike| alike.chunks(BATCH)));
    let (left, failures) = (Mutex::new(batches), Mutex::new(Vec::new()));
    let next = || left.lock().pop();
    let work = || {
        while let Some(batch) = next() {
            match (compile(&program(batch), Floats::Exact), batch) {
                (Ok(image), _) => {
                    assert!(image.starts_with(b"\x7fELF"), "{} gave no machine code", batch[0].path.display());
                    batch.iter().for_each(|kernel| _ = remember(kernel, Ok(Vec::new())));
                }
                (Err(error), [only]) => failures.lock().push(format!("{}: {error}", only.path.display())),
                (Err(_), _) => left.lock().extend(batch.chunks(1)),
            }
        }
    };
    std::thread::scope(|scope| {
        scope.spawn(work);
        work();
    });
    let failures = failures.into_inner();
    assert!(failures.is_empty(), "{}\n\n{} of {total} kernels failed", failures.join("\n\n"), failures.len());
    println!("{total} kernels compile for {architecture}, of which {} were new", kernels.len());
}

/// Kernels are the same text for every card, and a later card has all the instructions that they use.
#[test]
#[ignore = "needs NVRTC 12, and DUALVIEW_DUMP naming the folder that a run on a device filled"]
fn every_dumped_kernel_compiles_for_the_oldest_nvidia_card() {
    compile_every_dumped_kernel(&NVRTC, &format!("sm_{OLDEST_CAPABILITY}"));
}

/// hipRTC compiles one kernel at a time in a process, so each architecture is a test that can be run apart.
#[cfg(feature = "hip")]
mod hip {
    use super::*;
    use crate::device::hip::rtc::HIPRTC;

    macro_rules! architectures {
        ($($test:ident $architecture:literal)*) => {$(
            #[test]
            #[ignore = "needs hipRTC, and DUALVIEW_DUMP naming the folder that a run on a device filled"]
            fn $test() {
                compile_every_dumped_kernel(&HIPRTC, $architecture);
            }
        )*};
    }

    architectures! {
        every_dumped_kernel_compiles_for_gfx90a "gfx90a"
        every_dumped_kernel_compiles_for_gfx942 "gfx942"
        every_dumped_kernel_compiles_for_gfx1100 "gfx1100"
    }

    #[test]
    #[ignore = "needs hipRTC"]
    fn hiprtc_is_not_shown_an_architecture_that_it_would_crash_on() {
        for architecture in ["gfx9999", "", "gfx1100:xnack+"] {
            let error = HIPRTC.compiler_for(architecture, i32::MAX, 0).err().unwrap();
            assert!(error.to_string().contains("cannot compile for"), "{error}");
        }
    }
}

#[test]
#[ignore = "needs NVRTC, and DUALVIEW_DUMP naming the folder that tests/stencil.rs filled"]
fn no_dumped_kernel_spills_or_has_a_stack_frame() {
    static STRICT: Toolchain = Toolchain {
        options: |architecture, floats| {
            let strict = ["--warn-on-spills", "--warn-on-local-memory-usage", "--warning-as-error"];
            let strict = strict.map(|option| format!("--ptxas-options={option}"));
            [(NVRTC.options)(architecture, floats), strict.into()].concat()
        },
        ..NVRTC
    };
    const TOO_FEW_REGISTERS: &str = r#"extern "C" __global__ __launch_bounds__(1024, 2) void spill(volatile double* x) {
        double held[64];
        _Pragma("unroll") for (int n = 0; n < 64; ++n) held[n] = x[n];
        _Pragma("unroll") for (int n = 0; n < 64; ++n) x[n] = held[63 - n];
    }"#;
    let compiler = STRICT.compiler_for("sm_90", i32::MAX, 0).unwrap();
    let compile =
        |source: &str| compiler.prepare(source, Floats::Exact).run().map(drop).map_err(|error| error.to_string());
    assert!(compile(TOO_FEW_REGISTERS).unwrap_err().contains("spilled"));
    const TABLE_ON_THE_STACK: &str = r#"extern "C" __global__ void look_up(int* x) {
        int table[1024];
        for (int n = 0; n < x[1024]; ++n) table[n] = x[n];
        x[0] = table[x[1025]];
    }"#;
    assert!(compile(TABLE_ON_THE_STACK).unwrap_err().contains("Local memory"));
    // For a card that it does not know, it gives PTX. That shows a pointer which it has taken for one to local memory.
    let to_ptx = NVRTC.compiler_for("sm_990", i32::MAX, 0).unwrap();
    for kernel in dumped().chunks(1) {
        let ptx = String::from_utf8(to_ptx.prepare(&program(kernel), Floats::Exact).run().unwrap()).unwrap();
        assert_eq!(
            (compile(&program(kernel)), ptx.contains(".local")),
            (Ok(()), false),
            "{}",
            kernel[0].path.display()
        );
    }
}
