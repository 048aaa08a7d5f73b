//! The rule that keeps the iterations of a loop from racing on a `write` view.

use super::Lowering;
use super::accesses::{Access, Cells};
use super::constant::Constant;
use super::shape::{Interval, Proof, Sweep};
use crate::loops::Mode;
use crate::{hidden, near};
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, Ident, Result};

/// How a coordinate gives each value of a loop variable cells of its own.
#[derive(PartialEq)]
enum Claim {
    /// The variable plus this.
    Cell(Constant),
    /// The variable times this, plus something that `launch::tiles` checks to be less.
    Tile(Constant),
}

impl Claim {
    fn of(coordinate: &Interval, variable: usize) -> Option<Self> {
        let Interval { low, high, proof, sweep } = coordinate;
        match coordinate.is_unscaled() {
            _ if [low.variable, high.variable] != [Some(variable); 2] => None,
            true => (*sweep == Sweep::Point).then(|| Self::Cell(low.offset.clone())),
            false => (low.scale == high.scale && *proof <= Proof::Modular).then(|| Self::Tile(low.scale.clone())),
        }
    }
}

impl Cells {
    /// The axes that hold a loop variable, and how.
    fn claims(&self, variable: usize) -> Vec<(usize, Claim)> {
        match self {
            Self::Own => vec![(variable, Claim::Cell(Constant::Literal(0)))],
            Self::Each(axes) => {
                let claim = |(at, axis): (usize, &Option<Interval>)| Some((at, Claim::of(axis.as_ref()?, variable)?));
                axes.iter().enumerate().filter_map(claim).collect()
            }
            Self::At(_) | Self::Any => Vec::new(),
        }
    }

    /// The edges of a coordinate, less its variable, if they are literals.
    fn literal_edges(&self, axis: usize) -> Option<(i128, i128)> {
        let Self::Each(axes) = self else { return None };
        match axes[axis].as_ref().map(|axis| (&axis.low.offset, &axis.high.offset))? {
            (Constant::Literal(low), Constant::Literal(high)) => Some((*low, *high)).filter(|_| low <= high),
            _ => None,
        }
    }
}

fn neighbour(access: &Access, name: &Ident) -> Error {
    let message = format!(
        "this is another iteration's cell of `{name}`: under `write`, every index must be the same offset \
         from the loop's; read neighbours from a second view, or declare it `atomic({name})`"
    );
    Error::new_spanned(&access.first, message)
}

/// The axis on which all the accesses to one view hold a loop variable in the same way.
fn common_claim(accesses: &[&Access], variable: usize, name: &Ident) -> Result<(usize, Claim)> {
    let mut common = accesses[0].cells.claims(variable);
    for access in accesses {
        let claims = access.cells.claims(variable);
        if claims.is_empty() {
            let message = format!(
                "several iterations may reach this cell of `{name}`: under `write`, an index must hold each loop \
                 variable, plus or minus a constant; to scatter, declare it `atomic({name})`"
            );
            return Err(Error::new_spanned(&access.first, message));
        }
        common.retain(|claim| claims.contains(claim));
        if common.is_empty() {
            return Err(neighbour(access, name));
        }
    }
    let (axis, claim) = common.swap_remove(common.iter().position(|it| matches!(it.1, Claim::Cell(_))).unwrap_or(0));
    if let Claim::Tile(Constant::Literal(step)) = claim {
        let (mut lowest, mut highest) = (i128::MAX, i128::MIN);
        for (access, (low, high)) in accesses.iter().filter_map(|it| Some((it, it.cells.literal_edges(axis)?))) {
            (lowest, highest) = (lowest.min(low), highest.max(high));
            if highest - lowest >= step {
                return Err(neighbour(access, name));
            }
        }
    }
    Ok((axis, claim))
}

impl Lowering<'_> {
    /// Checks that no two iterations reach one cell of a `write` view. What only the compiler can tell is returned as
    /// statements for the twin copy.
    pub fn check_ownership(&mut self) -> Result<TokenStream> {
        let (mut checks, views) = (self.team.checks.clone(), self.views.unwrap_or_default());
        for (view, clause) in views.iter().enumerate().filter(|(_, clause)| clause.mode == Mode::Write) {
            let accesses = Vec::from_iter(self.accesses.list.iter().filter(|access| access.view == view));
            let Some(spelled) = accesses.iter().find(|access| access.cells != Cells::Own) else { continue };
            let seen = (0..8).rfind(|&variable| !spelled.cells.claims(variable).is_empty()).map(|last| last + 1);
            let rank = self.accesses.rank.or(seen).unwrap_or(1);
            for variable in 0..rank {
                match common_claim(&accesses, variable, &clause.name)? {
                    (axis, Claim::Tile(_)) => self.accesses.tiles.push((view, axis)),
                    (_, Claim::Cell(offset)) => checks
                        .extend(offset.leaves().into_iter().map(|(capture, is_array)| {
                        let (name, item) = (self.capture_variable(capture), is_array.then(|| quote!([0])));
                        quote_spanned!(name.span()=> ::dualview::__private::is_integer(&#name #item.as_plain_data());)
                    })),
                }
            }
            let index = Ident::new(&hidden("index").to_string(), near(spelled.first.span()));
            checks.extend(quote_spanned!(index.span()=> ::dualview::__private::has_rank::<#rank, _>(#index);));
        }
        Ok(checks)
    }
}
