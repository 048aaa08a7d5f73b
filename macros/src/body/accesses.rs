//! The accesses to declared views, and which are sure to overwrite their cells.

use super::Lowering;
use super::constant::Constant;
use super::place::Use;
use super::shape::{Interval, Proof, Shape, Sweep};
use crate::loops::Mode;
use proc_macro2::TokenStream;
use quote::quote;
use std::collections::BTreeSet;

#[derive(Default)]
pub struct Accesses {
    pub list: Vec<Access>,
    /// The accesses that every path to this point has assigned.
    pub assigned: Assigned,
    /// The accesses that every way out of the body so far has assigned.
    at_exits: Option<Assigned>,
    /// The number of loop variables, if the index pattern shows it.
    pub rank: Option<usize>,
    /// The view and axis of each coordinate by which iterations own tiles.
    pub tiles: Vec<(usize, usize)>,
}

pub type Assigned = BTreeSet<usize>;

pub struct Access {
    pub view: usize,
    pub cells: Cells,
    writes: bool,
    reads_old: bool,
    /// Whether the launch itself assigns these cells after the body.
    is_output: bool,
    /// The first place in the body that makes it.
    pub first: TokenStream,
}

/// As `site::Cells`.
#[derive(PartialEq)]
pub enum Cells {
    Own,
    At(usize),
    Each(Vec<Option<Interval>>),
    Any,
}

impl Cells {
    pub fn of(index: &Shape) -> Self {
        match (index, index.as_constant()) {
            (Shape::Unknown | Shape::AtMost(_), _) => Self::Any,
            (Shape::Index, _) => Self::Own,
            (_, Some(Constant::Capture(capture))) => Self::At(capture),
            (Shape::Items(axes), _) => Self::Each(axes.iter().map(Shape::interval).collect()),
            (Shape::Within(_) | Shape::Lane(..), _) => Self::Each(vec![index.interval()]),
        }
    }

    /// The bit sets of the coordinates that have edges, and of those that can be proven too.
    pub fn masks(&self) -> (u8, u8) {
        let Self::Each(axes) = self else { return if *self == Self::Any { (0, 0) } else { (u8::MAX, u8::MAX) } };
        let mask = |holds: fn(&Interval) -> bool| {
            axes.iter().take(8).enumerate().map(|(axis, it)| u8::from(it.as_ref().is_some_and(holds)) << axis).sum()
        };
        (mask(|_| true), mask(|interval| interval.proof <= Proof::Fits))
    }

    fn sweeps(&self, inner_loop: usize) -> bool {
        matches!(self, Self::Each(axes) if axes.iter().flatten().any(|axis| axis.sweep == Sweep::Loop(inner_loop)))
    }

    /// Whether the iterations and inner loops, between them, reach every cell of the box.
    fn fills_its_box(&self) -> bool {
        let Self::Each(axes) = self else { return *self == Self::Own };
        let mut drivers = BTreeSet::new();
        axes.iter().all(|axis| {
            match axis.as_ref().filter(|axis| axis.is_unscaled()).map(|axis| (axis.sweep, axis.low.variable)) {
                Some((Sweep::Point, None)) => true,
                Some((Sweep::Point, Some(variable))) => drivers.insert((true, variable)),
                Some((Sweep::Loop(number), None)) => drivers.insert((false, number)),
                _ => false,
            }
        })
    }
}

impl Accesses {
    /// Records an access, and returns its number.
    pub fn touch(&mut self, view: usize, cells: Cells, usage: Use, tokens: TokenStream) -> usize {
        let number =
            self.list.iter().position(|known| known.view == view && known.cells == cells).unwrap_or_else(|| {
                self.list.push(Access {
                    view,
                    cells,
                    writes: false,
                    reads_old: false,
                    is_output: false,
                    first: tokens,
                });
                self.list.len() - 1
            });
        let access = &mut self.list[number];
        access.writes |= usage != Use::Read;
        if usage == Use::Assign && access.cells.fills_its_box() {
            self.assigned.insert(number);
        }
        access.reads_old |= !self.assigned.contains(&number);
        number
    }

    /// The body may end here, with these inner loops unfinished.
    pub fn exit(&mut self, open_loops: &[usize]) {
        let finished = |access: &usize| !open_loops.iter().any(|&open| self.list[*access].cells.sweeps(open));
        let assigned: Assigned = self.assigned.iter().copied().filter(finished).collect();
        self.at_exits = Some(self.at_exits.take().map_or(assigned.clone(), |earlier| &earlier & &assigned));
    }

    /// An inner loop may not run at all. It adds only what it sweeps, and only if it always runs to its end.
    pub fn leave_loop(&mut self, number: usize, before: &Assigned, completes: bool) {
        self.assigned
            .retain(|access| before.contains(access) || (completes && self.list[*access].cells.sweeps(number)));
    }
}

impl Lowering<'_> {
    /// Records that a scan assigns its own cell of the first view.
    pub fn scan_output(&mut self) {
        let first = quote!();
        self.accesses.list.push(Access {
            view: 0,
            cells: Cells::Own,
            writes: true,
            reads_old: false,
            is_output: true,
            first,
        });
    }

    /// A `&'static Site`.
    pub fn site(&self, fast_math: bool) -> TokenStream {
        let views = self.views.unwrap_or_default();
        let accesses = self.accesses.list.iter().enumerate().map(
            |(number, Access { view, cells, writes, reads_old, is_output, .. })| {
                let always = self.accesses.at_exits.as_ref().is_some_and(|assigned| assigned.contains(&number));
                let overwrites = (always || *is_output) && !reads_old && views[*view].mode != Mode::Atomic;
                let cells = match cells {
                    Cells::Own => quote!(Own),
                    Cells::At(capture) => quote!(At(#capture)),
                    Cells::Any => quote!(Any),
                    Cells::Each(axes) => {
                        let axes = coordinates(axes);
                        quote!(Each(#axes))
                    }
                };
                quote!(Access { view: #view, cells: Cells::#cells, writes: #writes, overwrites: #overwrites })
            },
        );
        let (names, captures, weight) =
            (views.iter().map(|view| view.name.to_string()), self.capture_kinds(), self.weight);
        let tiles = self.accesses.tiles.iter().map(|(view, axis)| quote!((#view, #axis)));
        let (inner_loops, index_captures) =
            (self.team.ranges.iter().map(|axes| coordinates(axes)), self.index_captures());
        quote!({
            use ::dualview::__private::site::*;
            const SITE: Site = Site {
                views: &[#(#names),*],
                captures: &[#(#captures),*],
                index_captures: &[#(#index_captures),*],
                accesses: &[#(#accesses),*],
                tiles: &[#(#tiles),*],
                inner_loops: &[#(#inner_loops),*],
                weight: #weight,
                fast_math: #fast_math,
            };
            &SITE
        })
    }

    fn index_captures(&self) -> BTreeSet<usize> {
        let (mut captures, mut intervals) = (BTreeSet::new(), Vec::from_iter(self.team.ranges.iter().flatten()));
        for access in &self.accesses.list {
            match &access.cells {
                Cells::At(capture) => _ = captures.insert(*capture),
                Cells::Each(axes) => intervals.extend(axes),
                Cells::Own | Cells::Any => {}
            }
        }
        captures.extend(intervals.into_iter().flatten().flat_map(Interval::captures));
        captures
    }
}

/// A `&[site::Coordinate]`.
fn coordinates(axes: &[Option<Interval>]) -> TokenStream {
    let axes = axes.iter().map(|axis| axis.as_ref().map_or(quote!(Coordinate::Any), |axis| quote!(#axis)));
    quote!(&[#(#axes),*])
}
