//! The kernel, the grid and the fixed arguments of several loops that run as one.

use super::arguments::FieldWriter;
use super::grid::Grid;
use super::kernels::{Compiled, build};
use crate::device::Device;
use crate::device::gpu::{Floats, Kernel, MAX_ARGUMENT_BYTES};
use crate::device::queues::is_exiting;
use crate::range::Bounds;
use crate::recent::Recent;
use dualview_compiler::codegen::{FusedShape, Parameter, Source, print_side_by_side};
use parking_lot::Mutex;
use std::cell::OnceCell;

/// A kernel is never unloaded, so a program whose groups never settle stops getting new ones.
const MOST_KERNELS: usize = 1024;
/// How many groups are remembered in case they come again.
const MOST_CANDIDATES: usize = 256;

pub(in crate::launch) struct FusedKernel {
    pub(in crate::launch) source: Source,
    /// The emulated device has none.
    pub(in crate::launch) kernel: Option<Kernel>,
}

/// The card, the address of each loop's own kernel, and the rest of what the text depends on.
type Key = (usize, Vec<usize>, Option<FusedShape>);

/// A kernel, or the reason for running its loops one by one.
type Verdict = Result<&'static FusedKernel, &'static str>;

struct Known {
    kernels: Vec<(Key, Verdict)>,
    /// The groups that have come once. Compiling takes as long as very many launches, so it waits for the second time.
    candidates: Recent<Key, MOST_CANDIDATES>,
}

static KNOWN: Mutex<Known> = Mutex::new(Known { kernels: Vec::new(), candidates: Recent::new() });

pub(in crate::launch) struct FusedLaunch {
    /// Each loop's own kernel, and its range.
    loops: Vec<(&'static Compiled, Bounds)>,
    /// `None` if the loops run side by side.
    in_turn: Option<InTurn>,
    pub(in crate::launch) blocks: usize,
    /// Whether the same loops have already run one by one.
    pub(in crate::launch) has_come_before: bool,
    kernel: OnceCell<Verdict>,
}

/// How each thread runs all the loops.
struct InTurn {
    shape: FusedShape,
    /// The indices of all threads, and of those that are not on the rim.
    hull: Bounds,
    inside: Bounds,
    /// `None` if the last loop is a reduction, whose own grid serves.
    grid: Option<Grid>,
}

impl FusedLaunch {
    /// For independent loops whose own grids have this many blocks in all.
    pub(in crate::launch) fn side_by_side(loops: Vec<(&'static Compiled, Bounds)>, blocks: usize) -> Self {
        Self { loops, in_turn: None, blocks, has_come_before: false, kernel: OnceCell::new() }
    }

    /// It chooses the thread mapping of `shape`, by the weight of all that a thread runs at one index, and by whether it reads other rows.
    /// The last loop's own grid has `last_blocks`.
    pub(in crate::launch) fn in_turn(
        (loops, last_blocks): (Vec<(&'static Compiled, Bounds)>, usize),
        shape: FusedShape,
        [hull, inside]: [Bounds; 2],
        (weight, has_neighbours): (usize, bool),
    ) -> Self {
        let last = loops[loops.len() - 1].0;
        let grid = last.source.result.is_none().then(|| Grid::for_fused(&hull, weight, has_neighbours, shape.has_rim));
        let own = (last.variant.mapping, last.variant.unroll, last_blocks);
        let (mapping, unroll, blocks) = grid.as_ref().map_or(own, |it| (it.mapping, it.unroll, it.tiles));
        let in_turn = Some(InTurn { shape: FusedShape { mapping, unroll, ..shape }, hull, inside, grid });
        Self { loops, in_turn, blocks, has_come_before: false, kernel: OnceCell::new() }
    }

    fn shape(&self) -> Option<&FusedShape> {
        self.in_turn.as_ref().map(|it| &it.shape)
    }

    pub(in crate::launch) fn kernel(&self, device: &dyn Device, name: impl FnOnce() -> String) -> Verdict {
        if let Some(&decided) = self.kernel.get() {
            return decided;
        }
        if device.gpu().is_some_and(|gpu| self.blocks > gpu.max_blocks()) {
            return Err("their grid would be too large");
        }
        let own_kernels = self.loops.iter().map(|&(compiled, _)| std::ptr::from_ref(compiled).addr()).collect();
        let (key, mut known) = ((device.card_id(), own_kernels, self.shape().cloned()), KNOWN.lock());
        if let Some(&(_, decided)) = known.kernels.iter().find(|(other, _)| *other == key) {
            return *self.kernel.get_or_init(|| decided);
        }
        if known.kernels.len() >= MOST_KERNELS {
            return *self.kernel.get_or_init(|| Err("the process has too many fused kernels"));
        }
        if !(self.has_come_before || known.candidates.promote(|other| *other == key)) || is_exiting() {
            known.candidates.insert(key);
            return Err("a group is compiled when it comes again");
        }
        // Two threads may compile the same kernel, and either result serves.
        drop(known);
        let decided = self.compile(device, &name());
        KNOWN.lock().kernels.push((key, decided));
        *self.kernel.get_or_init(|| decided)
    }

    /// Either verdict is kept for as long as the process runs.
    fn compile(&self, device: &dyn Device, name: &str) -> Verdict {
        let loops = Vec::from_iter(self.loops.iter().map(|(compiled, _)| (&compiled.spec, &compiled.variant)));
        let printed = self.shape().map_or_else(|| print_side_by_side(&loops), |shape| shape.print(&loops));
        let mut source = printed.map_err(|reason| &*reason.0.leak())?;
        if source.parameters.bytes() > MAX_ARGUMENT_BYTES {
            return Err("their kernel would have too many arguments");
        }
        let kernel = build(device, &std::mem::take(&mut source.text), name, Floats::Exact)
            .map_err(|_| "their kernel failed to compile")?;
        if let Some((gpu, kernel)) = device.gpu().zip(kernel) {
            let own = self.loops.iter().filter_map(|(compiled, _)| compiled.kernel);
            if gpu.stack_bytes(kernel) > own.map(|own| gpu.stack_bytes(own)).sum() {
                return Err("their kernel does not fit the registers");
            }
        }
        Ok(Box::leak(Box::new(FusedKernel { source, kernel })))
    }

    /// Appends all the kernel's arguments, with zeros for those of the stages and for the views' addresses.
    pub(in crate::launch) fn write_fixed_arguments(&self, kernel: &FusedKernel, bytes: &mut Vec<u8>) {
        let start = bytes.len();
        bytes.resize(start + kernel.source.parameters.bytes(), 0);
        let Some(InTurn { hull, inside, grid, .. }) = &self.in_turn else { return };
        let rank = hull.rank;
        for (parameter, place) in kernel.source.parameters.iter() {
            let mut fields = FieldWriter { bytes: &mut bytes[start..][place], wide: false };
            match (parameter, grid) {
                (Parameter::Space, Some(grid)) => fields.space(rank, hull.shape.iter().product(), grid),
                (Parameter::Ranges, _) => {
                    for range in self.loops.iter().map(|(_, range)| range).chain([inside]) {
                        range.start[..rank].iter().for_each(|&index| fields.index(index as usize));
                        range.shape[..rank].iter().for_each(|&extent| fields.index(extent));
                    }
                }
                _ => {}
            }
        }
    }
}
