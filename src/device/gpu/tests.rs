//! The layer's own claims, below views and loops. The simulator is enough of a GPU for all of them.

use super::*;
use crate::device::{CUDA, Device, Emulated, HIP, Launcher, StridedBytes, Taint, ViewId, usable_gpu};
use crate::error::{Error, ErrorKind};
use smallvec::smallvec;

/// The card of the vendor that `DUALVIEW_EXEC` names.
fn card() -> Option<&'static GpuStream> {
    let name = std::env::var("DUALVIEW_EXEC").ok()?.to_lowercase();
    [("cuda", CUDA), ("hip", HIP)]
        .iter()
        .find(|(prefix, _)| name.starts_with(prefix))
        .map(|(_, vendor)| vendor.open(0).unwrap())
}

fn gpu() -> &'static GpuStream {
    card().unwrap_or_else(|| usable_gpu(0).unwrap())
}

/// One test body checks both implementations of [`Device`].
fn device() -> &'static dyn Device {
    match card() {
        Some(gpu) => gpu,
        None => Box::leak(Box::<Emulated>::default()),
    }
}

fn pattern(bytes: usize) -> Vec<u8> {
    (0..bytes).map(|at| (at % 251) as u8 + 1).collect()
}

/// Zeros, but for `blocks` of `source`.
fn only(blocks: &[StridedBytes], source: &[u8]) -> Vec<u8> {
    let mut kept = vec![0; source.len()];
    for block in blocks {
        block.for_each_run(0..block.bytes(), |at, len| kept[at..at + len].copy_from_slice(&source[at..at + len]));
    }
    kept
}

fn assert_transfers_exactly(blocks: &[StridedBytes], bytes: usize) {
    let (device, source, whole) = (device(), pattern(bytes), [StridedBytes::contiguous(0, bytes)]);
    let (memory, mut up, mut down) = (device.allocate(bytes).unwrap(), vec![255; bytes], vec![0; bytes]);
    // SAFETY: the blocks lie within `bytes`, which is the size of every buffer.
    unsafe {
        device.upload(source.as_ptr(), memory, blocks).unwrap();
        device.download(memory, up.as_mut_ptr(), &whole).unwrap();
        device.upload(source.as_ptr(), memory, &whole).unwrap();
        device.download(memory, down.as_mut_ptr(), blocks).unwrap();
        device.free(memory, bytes);
    }
    let expected = only(blocks, &source);
    assert!(up == expected, "upload of {blocks:?}");
    assert!(down == expected, "download of {blocks:?}");
}

#[test]
fn a_transfer_writes_its_blocks_and_nothing_else_at_every_word_size() {
    for word in [1, 2, 4, 8, 16] {
        let strided = StridedBytes { offset: 11 * word, run: 3 * word, grid: smallvec![(4, 5 * word), (3, 23 * word)] };
        assert_transfers_exactly(
            &[StridedBytes::contiguous(1, 7), strided, StridedBytes::contiguous(90 * word, 3)],
            100 * word,
        );
    }
}

#[test]
fn a_transfer_may_be_larger_than_both_staging_buffers() {
    let strided = StridedBytes { offset: 5 << 20, run: 1040, grid: smallvec![(5000, 1056)] };
    assert_transfers_exactly(&[StridedBytes::contiguous(3, 4_500_001), strided], 11 << 20);
}

#[test]
fn a_copy_pairs_the_bytes_of_two_different_blocks_in_order() {
    let from = StridedBytes { offset: 4, run: 12, grid: smallvec![(2, 20), (3, 48)] };
    let to = StridedBytes { offset: 8, run: 8, grid: smallvec![(9, 16)] };
    let (device, source, whole) = (device(), pattern(160), [StridedBytes::contiguous(0, 160)]);
    let [first, second] = [160; 2].map(|bytes| device.allocate(bytes).unwrap());
    let (mut expected, mut copied) = ([0; 160], [255; 160]);
    // SAFETY: the blocks hold 72 bytes each, within the 160 of every buffer.
    unsafe {
        StridedBytes::copy((source.as_ptr(), &from), (expected.as_mut_ptr(), &to));
        device.upload(source.as_ptr(), first, &whole).unwrap();
        device.copy((first, &from), (second, &to)).unwrap();
        device.free(first, 160);
        device.download(second, copied.as_mut_ptr(), &whole).unwrap();
        device.free(second, 160);
    }
    assert_eq!(copied, expected);
}

#[test]
fn a_card_that_is_not_there_is_unavailable() {
    for vendor in [CUDA, HIP] {
        let ordinal = (vendor.count)().unwrap_or(0);
        let error = vendor.open(ordinal).err().unwrap();
        assert_eq!(error.kind(), ErrorKind::Unavailable);
        assert!(error.to_string().starts_with(&format!("{}:{ordinal} is unavailable: ", vendor.name)), "{error}");
    }
}

struct Echo;

impl DecodeFault for Echo {
    fn decode(&self, loop_name: &str, views: &[ViewId], payload: &[u64]) -> Error {
        Error::new(ErrorKind::Fault, format!("{loop_name} {views:?} {}", payload[0]))
    }
}

/// Every thread faults if `code` is not zero.
const FAULTING: &str = r#"
extern "C" __global__ void dualview_kernel(unsigned long long* record, unsigned long long* claim,
                                           unsigned long long ticket, unsigned long long code) {
    if (code != 0 && atomicExch(claim, ticket) != ticket) {
        record[1] = code;
        record[0] = ticket;
    }
}"#;

#[test]
#[ignore = "needs a GPU"]
fn gpu_fault_is_reported_once_however_many_launches_follow() {
    let gpu = gpu();
    let kernel = gpu.compile(FAULTING, Floats::Exact).unwrap();
    let (input, output): (ViewId, ViewId) = ("in".into(), "out".into());
    let views = [(&input, false), (&output, true)];
    let launch = |name, code: u64, taint: &mut Taint| {
        let mut arguments = [0, 0, 0, code].map(u64::to_ne_bytes);
        let watch = FaultWatch {
            decode: &Echo,
            name,
            launched: Launcher::current(0).launch(),
            views: &views,
            cells: 0,
            stream: gpu,
            taint,
        };
        // SAFETY: these are the kernel's parameters, and it writes only its record.
        unsafe { gpu.launch(kernel, (2, BLOCK_THREADS), arguments.as_flattened_mut(), Some(watch)) }.unwrap();
    };
    for followers in [0, 100, 3000] {
        let [mut spoiled, mut sound] = [(); 2].map(|()| Taint::default());
        launch("bad", followers + 1, &mut spoiled);
        (0..followers).for_each(|_| launch("good", 0, &mut sound));
        assert_eq!(sound.report(), Ok(()));
        let error = spoiled.report().unwrap_err();
        assert_eq!(error.to_string(), format!(r#"bad ["in", "out"] {}"#, followers + 1));
        assert_eq!(spoiled.report(), Ok(()));
        assert_eq!(ViewId::strong_count(&input), 1);
    }
}

/// Each warp adds up its threads' numbers, and each block its warps' sums.
const SUMMING: &str = r#"
extern "C" __global__ void dualview_kernel(unsigned long long*, unsigned long long*, unsigned long long ticket,
                                           unsigned long long* sums, unsigned char scale, unsigned offset) {
    __shared__ unsigned warps[8];
    unsigned sum = threadIdx.x * scale + blockIdx.x * offset;
    for (unsigned delta = DV_WAVE / 2; delta > 0; delta /= 2) sum += DV_SHUFFLE_DOWN(sum, delta, DV_WAVE);
    if (threadIdx.x % DV_WAVE == 0) warps[threadIdx.x / DV_WAVE] = sum;
    __syncthreads();
    for (int warp = 1; threadIdx.x == 0 && warp < 256 / DV_WAVE; ++warp) sum += warps[warp];
    if (threadIdx.x == 0) sums[blockIdx.x] = (ticket | 1ull << 31) << 32 | sum;
}"#;

#[test]
#[ignore = "needs a GPU"]
fn gpu_results_reach_their_own_slots() {
    let gpu = gpu();
    let kernel = gpu.compile(SUMMING, Floats::Exact).unwrap();
    let slots: Vec<_> = (0..40).map(|_| gpu.result_slot(8).unwrap()).collect();
    let launch = |(scale, slot): (u8, &ResultSlot<'_>)| {
        let address = (slot.address().0 as u64).to_ne_bytes();
        let mut arguments = [&[0; 24][..], &address, &[scale, 0, 0, 0], &5u32.to_ne_bytes()].concat();
        // SAFETY: these are the kernel's parameters, and it writes two words of the slot.
        unsafe { gpu.launch(kernel, (2, BLOCK_THREADS), &mut arguments, None) }.unwrap()
    };
    let tickets = Vec::from_iter((0..).zip(&slots).map(launch));
    for ((scale, slot), ticket) in (0..).zip(&slots).zip(tickets) {
        gpu.wait_for_result(slot, ticket).unwrap();
        assert!(slot.has_result_of(ticket) && !slot.has_result_of(ticket + 1));
        let sums = [0, 256 * 5].map(|offset: u32| (255 * 128 * scale + offset).to_ne_bytes());
        slot.read(|bytes| assert_eq!(bytes, sums.as_flattened()));
    }
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_pins_a_buffer_on_its_third_pass_and_then_moves_just_its_blocks() {
    const BYTES: usize = 5 << 20;
    let (gpu, mut host) = (gpu(), pattern(BYTES + 1));
    let (memory, mut pinning, buffer) = (gpu.allocate(BYTES).unwrap(), Pinning::default(), &mut host[1..]);
    let (source, whole) = (buffer.to_vec(), [StridedBytes::contiguous(0, BYTES)]);
    for pass in 1..=3 {
        // SAFETY: both buffers hold the block, and the host's outlives the pinning.
        unsafe { pinning.transfer(gpu, true, (buffer.as_mut_ptr(), BYTES), memory, &whole) }.unwrap();
        assert_eq!(matches!(pinning, Pinning::Pinned(_)), pass == 3);
        buffer.fill(0);
        if pass == 2 {
            buffer.copy_from_slice(&source);
        }
    }
    let strided = StridedBytes { offset: 3 << 20, run: 8, grid: smallvec![(100, 24)] };
    let blocks = [StridedBytes::contiguous(3, 2 << 20), strided, StridedBytes::contiguous(BYTES - 9, 9)];
    // SAFETY: as above. Nothing uses the device's buffer afterwards.
    unsafe {
        pinning.transfer(gpu, false, (buffer.as_mut_ptr(), BYTES), memory, &blocks).unwrap();
        gpu.free(memory, BYTES);
    }
    assert!(buffer == only(&blocks, &source));
    drop(pinning);
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_compile_error_holds_the_log() {
    let error = gpu().compile("int x = no_such_name;", Floats::Exact).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Device);
    assert!(error.to_string().contains("no_such_name"), "{error}");
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_memory_that_is_freed_comes_back_zeroed() {
    let (gpu, whole, mut seen) = (gpu(), [StridedBytes::contiguous(0, 5000)], Vec::new());
    for _ in 0..20 {
        let (memory, mut bytes) = (gpu.allocate(5000).unwrap(), vec![1; 5000]);
        // SAFETY: the block is all of both buffers, and nothing uses the device's afterwards.
        unsafe {
            gpu.download(memory, bytes.as_mut_ptr(), &whole).unwrap();
            gpu.upload(pattern(5000).as_ptr(), memory, &whole).unwrap();
            gpu.free(memory, 5000);
        }
        assert!(bytes.iter().all(|&byte| byte == 0));
        seen.push(memory);
    }
    assert!(seen.iter().all(|&memory| memory == seen[0]));
}

#[test]
#[ignore = "needs a GPU, and fills it"]
fn gpu_that_is_full_says_so_and_goes_on() {
    let gpu = gpu();
    let bytes = gpu.card.properties.memory_bytes / 5 * 3;
    for _ in 0..2 {
        // The second time round, this needs the memory whose free is still queued.
        let memory = gpu.allocate(bytes).unwrap();
        assert_eq!(gpu.allocate(bytes).unwrap_err().kind(), ErrorKind::OutOfMemory);
        // SAFETY: nothing uses it.
        unsafe { gpu.free(memory, bytes) };
    }
    gpu.wait().unwrap();
}
