//! The bytes of the arguments that follow from a plan alone.
//! `compiler/src/codegen/parameters.rs` says where each goes.

use super::grid::Grid;
use super::kernels::Compiled;
use crate::launch::plan::{Plan, with_coordinates};
use crate::launch::request::Launch;
use dualview_compiler::codegen::Parameter;

/// Fills one argument's bytes, field by field.
pub(super) struct FieldWriter<'a> {
    pub(super) bytes: &'a mut [u8],
    /// Whether `index_t` has 64 bits.
    pub(super) wide: bool,
}

impl FieldWriter<'_> {
    /// The length is a constant, so that the copy is one store.
    #[inline]
    fn put<const LEN: usize>(&mut self, field: [u8; LEN]) {
        self.bytes.split_off_mut(..LEN).expect("the parameter has room for its fields").copy_from_slice(&field);
    }

    #[inline]
    pub(super) fn word(&mut self, word: usize) {
        self.put(word.to_le_bytes());
    }

    pub(super) fn index(&mut self, count: usize) {
        if self.wide { self.word(count) } else { self.put((count as u32).to_le_bytes()) }
    }

    /// A `dv::Divisor`: Granlund and Montgomery's division by multiplication, for dividends below 2³¹.
    fn divisor(&mut self, divisor: usize) {
        let divisor = divisor.min(1 << 31) as u64;
        let shift = divisor.next_power_of_two().ilog2();
        self.put((((((1 << shift) - divisor) << 32) / divisor + 1) as u32).to_le_bytes());
        self.put(shift.to_le_bytes());
    }

    /// A `dv::Space`.
    pub(super) fn space(&mut self, rank: usize, iterations: usize, grid: &Grid) {
        let axes = &grid.axes[..rank.max(1)];
        for (depth, axis) in axes.iter().enumerate() {
            self.word(axis.start as usize);
            self.index(axis.extent);
            self.index(axis.steps);
            self.divisor(axis.steps);
            let thread_shift = axes[depth + 1..].iter().map(|faster| faster.thread_bits).sum();
            [thread_shift, axis.thread_bits].iter().for_each(|field| self.put(field.to_le_bytes()));
        }
        [iterations, grid.tiles, grid.lead, grid.margin].into_iter().for_each(|count| self.index(count));
    }
}

/// Replaces `bytes` by all the kernel's arguments, with zeros for those that `encode` fills in.
pub(super) fn write_fixed_arguments(
    launch: &Launch<'_>,
    plan: &Plan,
    grid: &Grid,
    compiled: &Compiled,
    bytes: &mut Vec<u8>,
) {
    let parameters = &compiled.source.parameters;
    bytes.clear();
    bytes.resize(parameters.bytes(), 0);
    for (parameter, place) in parameters.iter() {
        let mut fields = FieldWriter { bytes: &mut bytes[place], wide: compiled.variant.wide };
        match *parameter {
            Parameter::Space => fields.space(launch.range.rank, plan.iterations, grid),
            Parameter::Geometry(view) => {
                let placement = &launch.views[view].slice.placement;
                let rank = placement.rank.max(1);
                placement.shape[..rank].iter().chain(&placement.strides[..rank]).for_each(|&count| fields.index(count));
            }
            Parameter::Subdomain(view) => {
                let (view, rank) = (&launch.views[view], launch.views[view].slice.placement.rank);
                let subdomain = view.distribution.expect("the variant says that it has one").subdomain();
                subdomain.origin[..rank].iter().for_each(|&index| fields.word(index as usize));
                subdomain.shape[..rank].iter().for_each(|&extent| fields.word(extent));
            }
            Parameter::Divisors => with_coordinates(plan.analysis, launch, |coordinates| {
                coordinates.divisors().for_each(|divisor| fields.divisor(divisor));
            }),
            Parameter::Gaps => {
                let (range, rank) = (launch.range, launch.range.rank);
                range.origin[..rank].iter().for_each(|&index| fields.word(index as usize));
                range.steps[..rank].iter().for_each(|&step| fields.word(step as usize));
                [range.colour.is_some().into(), range.colour.unwrap_or(0).into()]
                    .into_iter()
                    .for_each(|word| fields.word(word));
            }
            _ => {}
        }
    }
}
