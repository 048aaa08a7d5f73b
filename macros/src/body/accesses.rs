//! The accesses to declared views: which are sure to overwrite their cells, and whether `write` ones can race.

use super::Lowering;
use super::place::Use;
use super::shape::{Constant, Interval, Proof, Shape, Sweep};
use crate::loops::Mode;
use crate::{hidden, near};
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use std::collections::BTreeSet;
use syn::spanned::Spanned;
use syn::{Error, Result};

#[derive(Default)]
pub struct Accesses {
    list: Vec<Access>,
    /// The accesses that every path to this point has assigned.
    pub assigned: Assigned,
    /// The accesses that every way out of the body so far has assigned.
    at_exits: Option<Assigned>,
    /// The number of loop variables, if the index pattern shows it.
    pub rank: Option<usize>,
}

pub type Assigned = BTreeSet<usize>;

struct Access {
    view: usize,
    cells: Cells,
    writes: bool,
    reads_old: bool,
    /// Whether the launch itself assigns these cells after the body.
    is_output: bool,
    first: TokenStream,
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
            (Shape::Unknown, _) => Self::Any,
            (Shape::Index, _) => Self::Own,
            (_, Some(Constant::Capture(capture))) => Self::At(capture),
            (Shape::Items(axes), _) => Self::Each(axes.iter().map(Shape::interval).collect()),
            (Shape::Within(_), _) => Self::Each(vec![index.interval()]),
        }
    }

    /// The bit sets of the coordinates that have edges, and of those that can be proven too.
    pub fn masks(&self) -> (u8, u8) {
        let Self::Each(axes) = self else { return if *self == Self::Any { (0, 0) } else { (u8::MAX, u8::MAX) } };
        let mask = |holds: fn(&Interval) -> bool| {
            axes.iter().take(8).enumerate().map(|(axis, it)| u8::from(it.as_ref().is_some_and(holds)) << axis).sum()
        };
        (mask(|_| true), mask(|interval| interval.proof != Proof::None))
    }

    fn sweeps(&self, inner_loop: usize) -> bool {
        matches!(self, Self::Each(axes) if axes.iter().flatten().any(|axis| axis.sweep == Sweep::Loop(inner_loop)))
    }

    /// Whether the iterations and inner loops, between them, reach every cell of the box.
    fn fills_its_box(&self) -> bool {
        let Self::Each(axes) = self else { return *self == Self::Own };
        let mut drivers = BTreeSet::new();
        axes.iter().all(|axis| match axis.as_ref().map(|axis| (axis.sweep, axis.low.variable)) {
            Some((Sweep::Point, None)) => true,
            Some((Sweep::Point, Some(variable))) => drivers.insert((true, variable)),
            Some((Sweep::Loop(number), None)) => drivers.insert((false, number)),
            _ => false,
        })
    }

    /// The axes that hold a loop variable, and its offset on each.
    fn places_of(&self, variable: usize) -> Vec<(usize, Constant)> {
        match self {
            Self::Own => vec![(variable, Constant::Literal(0))],
            Self::Each(axes) => {
                let holds = |axis: &&Interval| axis.sweep == Sweep::Point && axis.low.variable == Some(variable);
                let place = |(at, axis): (usize, &Option<Interval>)| {
                    Some((at, axis.as_ref().filter(holds)?.low.offset.clone()))
                };
                axes.iter().enumerate().filter_map(place).collect()
            }
            Self::At(_) | Self::Any => Vec::new(),
        }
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

    /// Checks that no two iterations reach one cell of a `write` view. What only the compiler can tell is returned as
    /// statements for the twin copy.
    pub fn check_ownership(&self) -> Result<TokenStream> {
        let mut checks = TokenStream::new();
        for (view, clause) in
            self.views.unwrap_or_default().iter().enumerate().filter(|(_, clause)| clause.mode == Mode::Write)
        {
            let accesses = Vec::from_iter(self.accesses.list.iter().filter(|access| access.view == view));
            let Some(spelled) = accesses.iter().find(|access| access.cells != Cells::Own) else { continue };
            let seen = (0..8).rfind(|&variable| !spelled.cells.places_of(variable).is_empty()).map(|last| last + 1);
            let rank = self.accesses.rank.or(seen).unwrap_or(1);
            for variable in 0..rank {
                let mut common = accesses[0].cells.places_of(variable);
                for access in &accesses {
                    let (name, places) = (&clause.name, access.cells.places_of(variable));
                    common.retain(|place| places.contains(place));
                    let problem = match (places.is_empty(), common.is_empty()) {
                        (true, _) => format!(
                            "several iterations may reach this cell of `{name}`: under `write`, an index must hold each loop \
                             variable, plus or minus a constant; to scatter, declare it `atomic({name})`"
                        ),
                        (_, true) => format!(
                            "this is another iteration's cell of `{name}`: under `write`, every index must be the same offset \
                             from the loop's; read neighbours from a second view, or declare it `atomic({name})`"
                        ),
                        _ => continue,
                    };
                    return Err(Error::new_spanned(&access.first, problem));
                }
                for (capture, is_array) in common[0].1.leaves() {
                    let (name, item) = (self.capture_variable(capture), is_array.then(|| quote!([0])));
                    checks.extend(
                        quote_spanned!(name.span()=> ::dualview::__private::is_integer(&#name #item.as_plain_data());),
                    );
                }
            }
            let index = hidden("index");
            let index = syn::Ident::new(&index.to_string(), near(spelled.first.span()));
            checks.extend(quote_spanned!(index.span()=> ::dualview::__private::has_rank::<#rank, _>(#index);));
        }
        Ok(checks)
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
                        let axes =
                            axes.iter().map(|axis| axis.as_ref().map_or(quote!(Coordinate::Any), |axis| quote!(#axis)));
                        quote!(Each(&[#(#axes),*]))
                    }
                };
                quote!(Access { view: #view, cells: Cells::#cells, writes: #writes, overwrites: #overwrites })
            },
        );
        let (names, captures, weight) =
            (views.iter().map(|view| view.name.to_string()), self.capture_kinds(), self.weight);
        quote!({
            use ::dualview::__private::site::*;
            const SITE: Site = Site {
                views: &[#(#names),*],
                captures: &[#(#captures),*],
                accesses: &[#(#accesses),*],
                weight: #weight,
                fast_math: #fast_math,
            };
            &SITE
        })
    }
}
