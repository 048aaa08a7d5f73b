//! How a GPU covers a range. `compiler/kernels/mapping.h` is the other half.

use super::scatter;
use crate::device::gpu::BLOCK_THREADS;
use crate::launch::plan::{Plan, margin};
use crate::launch::request::{Launch, Scan};
use crate::range::{Bounds, MAX_RANK, PerAxis};
use dualview_compiler::codegen::ThreadMapping;

const BLOCK_BITS: u32 = BLOCK_THREADS.ilog2();
/// Rows start at a multiple of this many cells: a 128-byte line of `f64`s.
const ROW_ALIGNMENT: usize = 16;
/// The threads along a row of a block that crosses the rows of a view.
const CROSSING_ROW: usize = 16;
/// Below this many iterations a card needs every thread that it can get.
const FEW_ITERATIONS: usize = 1 << 20;
/// The weight up to which a body leaves registers for the most cells in a thread.
const LIGHT_BODY: usize = 48;
/// From this weight on, more cells in a thread pay only if they share loads.
const MEDIUM_BODY: usize = 160;
/// The values of a scan that one thread keeps in registers, and in shared memory. Larger tiles wait less for each other,
/// and this all but fills the 48 KiB that a block can count on.
const SCAN_BYTES_PER_THREAD: usize = 184;

/// `dv::Space`, with the axes from the slowest to the fastest.
pub(super) struct Grid {
    pub(super) mapping: ThreadMapping,
    pub(super) threads: usize,
    pub(super) unroll: usize,
    pub(super) axes: PerAxis<Axis>,
    pub(super) tiles: usize,
    pub(super) lead: usize,
    pub(super) margin: usize,
}

/// `dv::Axis`.
#[derive(Clone, Copy)]
pub(super) struct Axis {
    pub(super) start: u64,
    pub(super) extent: usize,
    pub(super) steps: usize,
    pub(super) thread_bits: u32,
}

impl Grid {
    pub(super) fn new(launch: &Launch<'_>, plan: &Plan) -> Self {
        let (bounds, rank) = (launch.range, launch.range.rank);
        // Several cells for each thread keep more loads in flight, until a large body runs out of registers.
        let most = match plan.analysis.weight {
            _ if plan.iterations < FEW_ITERATIONS || scatter::combines_sums(launch, plan) => 1,
            weight if weight <= LIGHT_BODY => 8,
            ..=1024 => 4,
            _ => 1,
        };
        let flat = |mapping, unroll| Self::flat(bounds, plan.iterations, mapping, unroll);
        if launch.site.has_teams {
            let (size, tiles) = (plan.team_size, plan.iterations.div_ceil(plan.team_size.block / plan.team_size.team));
            return Self {
                threads: size.block,
                tiles,
                ..flat(
                    ThreadMapping::Teams {
                        threads: size.team,
                        subteam: size.subteam,
                        has_sparse_rows: size.has_sparse_rows,
                    },
                    1,
                )
            };
        }
        if let Some(&Scan { inclusive, value_bytes, .. }) = launch.scan {
            // An odd number, as `dv::scan_tile` asks.
            let items = (3 * most).min(SCAN_BYTES_PER_THREAD / value_bytes.max(1)).saturating_sub(1) | 1;
            let grid = flat(ThreadMapping::Scan { inclusive }, items);
            return Self { tiles: grid.tiles.max(1), ..grid };
        }
        let needs_tiles =
            plan.footprint.has_neighbours || plan.footprint.cross_axis.is_some() || bounds.tiles.is_some();
        if rank < 2 || plan.iterations == 0 || !needs_tiles {
            // A small reduction then takes one block, and has no second round of merging.
            let least = if launch.reducer.is_some() && plan.analysis.weight <= LIGHT_BODY { 4 } else { 1 };
            let widest = launch.clause_views().iter().map(|view| view.slice.cell_bytes()).max().unwrap_or(0);
            let enough = match plan.analysis.weight {
                MEDIUM_BODY.. => 2,
                _ if widest <= 4 => 8,
                _ => 4,
            };
            return flat(ThreadMapping::Flat, most.clamp(least, enough));
        }
        let mut unroll = if bounds.tiles.is_some() { 1 } else { most_cells(bounds, most) };
        let margin = if unroll > 1 { margin(plan.analysis, launch, bounds.layout.axis(0, rank)) } else { 0 };
        if margin > 0 {
            // The wraps and clamps of the other axes take registers.
            unroll = unroll.min(4);
        }
        Self::tiled(bounds, unroll, margin, plan.footprint.cross_axis)
    }

    /// For several loops whose weights add up to `weight`. They have a rim if their ranges differ.
    pub(super) fn for_fused(hull: &Bounds, weight: usize, has_neighbours: bool, has_rim: bool) -> Self {
        let iterations = hull.shape.iter().product();
        let most = match weight {
            _ if iterations < FEW_ITERATIONS => 1,
            ..=256 => 4,
            257..=512 => 2,
            _ => 1,
        };
        match has_neighbours && hull.rank >= 2 {
            true => Self::tiled(hull, most_cells(hull, most), 0, None),
            // A test between a thread's cells would keep their loads apart.
            false => Self::flat(hull, iterations, ThreadMapping::Flat, if has_rim { 1 } else { most }),
        }
    }

    fn flat(bounds: &Bounds, iterations: usize, mapping: ThreadMapping, unroll: usize) -> Self {
        let mut axes = [Axis { start: 0, extent: 1, steps: 1, thread_bits: 0 }; MAX_RANK];
        for (depth, axis) in bounds.layout.axes(bounds.rank).enumerate() {
            let extent = bounds.shape[axis];
            axes[depth] = Axis { start: bounds.start[axis] as u64, extent, steps: extent.max(1), thread_bits: 0 };
        }
        let tiles = iterations.div_ceil(unroll * BLOCK_THREADS);
        Self { mapping, threads: BLOCK_THREADS, unroll, axes, tiles, lead: 0, margin: 0 }
    }

    fn tiled(bounds: &Bounds, unroll: usize, margin: usize, cross_axis: Option<usize>) -> Self {
        let (rank, last, mut axes) =
            (bounds.rank, bounds.rank - 1, Self::flat(bounds, 0, ThreadMapping::Tiled, 1).axes);
        let lead = if axes[last].extent >= 4 * ROW_ALIGNMENT { axes[last].start as usize % ROW_ALIGNMENT } else { 0 };
        let mut lanes = axes.map(|axis| axis.extent);
        (lanes[0], lanes[last]) = (lanes[0] - (lanes[0] - 2 * margin) / unroll * (unroll - 1), lanes[last] + lead);
        let mut spare = BLOCK_BITS;
        for (depth, axis) in bounds.layout.axes(rank).enumerate().rev() {
            let preferred = match cross_axis {
                // The block then uses whole lines of the view that it crosses, too.
                Some(_) if depth == last => CROSSING_ROW,
                Some(cross) if axis != cross => 1,
                // A block that spans a few rows finds a stencil's neighbouring rows in its own cache.
                None if depth == last && rank > 2 => BLOCK_THREADS >> lanes[last - 1].clamp(1, 4).ilog2(),
                _ => BLOCK_THREADS,
            };
            let wanted = bounds.tiles.map_or(preferred, |tiles| tiles[axis]).min(lanes[depth]);
            axes[depth].thread_bits = if depth == 0 { spare } else { wanted.next_power_of_two().ilog2().min(spare) };
            axes[depth].steps = lanes[depth].div_ceil(1 << axes[depth].thread_bits);
            spare -= axes[depth].thread_bits;
        }
        let tiles = axes.iter().map(|axis| axis.steps).product();
        Self { mapping: ThreadMapping::Tiled, threads: BLOCK_THREADS, unroll, axes, tiles, lead, margin }
    }
}

/// The cells along the slowest axis that a thread of a tiled mapping takes, up to `most`.
fn most_cells(bounds: &Bounds, most: usize) -> usize {
    1 << most.min(bounds.shape[bounds.layout.axis(0, bounds.rank)]).ilog2()
}
