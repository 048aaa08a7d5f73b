//! A kernel's arguments, packed in the order in which `codegen::kernel` declares its parameters.

use super::Plan;
use super::grid::Grid;
use crate::codegen::Variant;
use crate::codegen::function::Captured;
use crate::element::Type;
use smallvec::SmallVec;

pub(super) struct Arguments {
    pub(super) bytes: SmallVec<[u8; 2048]>,
    /// The size of `index_t`.
    index_bytes: usize,
}

impl Arguments {
    /// Everything up to the captures.
    pub(super) fn new(plan: &Plan<'_>, grid: &Grid, variant: &Variant, printed: usize) -> Self {
        let mut arguments = Self { bytes: SmallVec::new(), index_bytes: if variant.wide { 8 } else { 4 } };
        // The device fills in the first three, which say where a fault goes.
        [0, 0, 0, printed].into_iter().for_each(|word| arguments.word(word));
        arguments.space(plan, grid);
        for (number, (view, view_plan)) in plan.declared().iter().zip(&variant.views).enumerate() {
            arguments.word(plan.firsts[number].addr());
            if usize::from(view_plan.geometry) == number {
                let place = &view.window.place;
                let rank = place.rank.max(1);
                place.shape[..rank].iter().chain(&place.strides[..rank]).for_each(|&count| arguments.index(count));
            }
        }
        for (access, cells) in
            variant.accesses.iter().zip(&plan.footprint.boxes).filter(|(access, _)| access.against_box != 0)
        {
            for axis in (0..8).filter(|axis| access.against_box >> axis & 1 != 0) {
                arguments.word(cells.start[axis]);
                arguments.word(cells.end[axis] - cells.start[axis]);
            }
        }
        arguments
    }

    fn space(&mut self, plan: &Plan<'_>, grid: &Grid) {
        let axes = &grid.axes[..plan.bounds.rank.max(1)];
        for (depth, axis) in axes.iter().enumerate() {
            self.word(axis.start as usize);
            self.index(axis.extent);
            self.index(axis.steps);
            // Granlund and Montgomery's division by multiplication, for dividends below 2³¹.
            let steps = axis.steps.min(1 << 31) as u64;
            let shift = steps.next_power_of_two().ilog2();
            let multiplier = ((((1 << shift) - steps) << 32) / steps + 1) as u32;
            let thread_shift = axes[depth + 1..].iter().map(|faster| faster.thread_bits).sum();
            [multiplier, shift, thread_shift, axis.thread_bits]
                .iter()
                .for_each(|number| self.put(&number.to_le_bytes()));
        }
        [plan.iterations, grid.tiles, grid.lead].into_iter().for_each(|count| self.index(count));
        self.align(8);
    }

    #[inline]
    fn align(&mut self, alignment: usize) {
        self.bytes.resize(self.bytes.len().next_multiple_of(alignment), 0);
    }

    #[inline]
    fn put(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    #[inline]
    pub(super) fn word(&mut self, word: usize) {
        self.align(8);
        self.put(&word.to_le_bytes());
    }

    #[inline]
    fn index(&mut self, count: usize) {
        self.put(&count.to_le_bytes()[..self.index_bytes]);
    }

    pub(super) fn value(&mut self, value: &dyn Captured, ty: &Type) {
        if ty.size() == 0 {
            // C++ gives an empty struct one byte.
            return self.put(&[0]);
        }
        self.align(ty.align());
        let start = self.bytes.len();
        self.bytes.resize(start + ty.size(), 0);
        store(value, ty, &mut self.bytes[start..]);
    }
}

/// Writes a value as a device lays it out.
pub(super) fn store(value: &dyn Captured, ty: &Type, bytes: &mut [u8]) {
    if !value.store_in(bytes) {
        ty.pack(&mut value.words().iter(), bytes);
    }
}
