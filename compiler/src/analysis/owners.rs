//! Coordinates that are not linear in the loop's index, and still tell iterations apart.
//!
//! `order[i]` differs whenever `i` does, if the cells of `order` are distinct. So in a test for conflicts, `i` can stand for
//! it. The same goes for `r` and a counter over `starts[r]..starts[r + 1]`, and for `i + 1` and `(i + 1) % n`.

use super::Contents;
use super::affine::Affine;
use super::conflicts::Congruence;
use super::evaluate::Evaluated;
use super::graph::{Graph, Node, NodeId};
use super::operations::{Comparison, Operator};
use crate::axes::MAX_RANK;

/// A variable that takes different values for different keys.
struct Keyed {
    /// The view that gives the values.
    view: usize,
    key: Affine,
}

impl Graph {
    /// Two coordinates that are equal whenever these are. `None` if these never are, in different iterations.
    pub fn keys(
        &self,
        nodes: [NodeId; 2],
        mut pair: [Affine; 2],
        values: &[Evaluated],
        contents: &dyn Fn(usize) -> Option<Contents>,
    ) -> Option<[Affine; 2]> {
        if let Some(dividend) = self.wrapped_once(nodes[0], values).filter(|_| nodes[0] == nodes[1]) {
            pair = [dividend; 2];
        }
        while let Some(keys) = self.keys_of_pair(pair, values, contents) {
            pair = Some(keys).filter(|keys| !keys[0].is_never())?;
        }
        Some(pair)
    }

    /// The node behind casts and conditions that leave its value as it is.
    fn plain(&self, mut node: NodeId, values: &[Evaluated]) -> &Node {
        while let Node::Cast(inner) | Node::Given(inner, _) = *self.node(node) {
            let fits = |end| self.primitive(node).values().contains(&end);
            let Affine { min, max, .. } = values[inner].0;
            if !(self.primitive(inner).is_integer() && values[inner].0.is_exact() && fits(min) && fits(max)) {
                break;
            }
            node = inner;
        }
        self.node(node)
    }

    /// The dividend of a remainder, if no two of its values are a multiple of the divisor apart.
    fn wrapped_once(&self, node: NodeId, values: &[Evaluated]) -> Option<Affine> {
        let Node::Binary(Operator::Rem | Operator::RemEuclid, dividend, divisor, _) = *self.plain(node, values) else {
            return None;
        };
        let (dividend, divisor) = (values[dividend].0, values[divisor].0);
        (dividend.is_exact() && divisor.is_exact() && dividend.max - dividend.min < divisor.single()?)
            .then_some(dividend)
    }

    /// Each coordinate must be a keyed variable times the same factor, plus less than that factor.
    fn keys_of_pair(
        &self,
        pair: [Affine; 2],
        values: &[Evaluated],
        contents: &dyn Fn(usize) -> Option<Contents>,
    ) -> Option<[Affine; 2]> {
        let split = |coordinate: Affine| {
            let mut terms = coordinate.terms().iter().filter(|term| !term.is_axis());
            let (node, factor, keyed) = terms.find_map(|term| {
                let node = term.variable - MAX_RANK;
                Some((node, i128::from(term.factor), self.keyed(node, values, contents)?))
            })?;
            let rest = coordinate.plus(-factor, &values[node].0)?;
            coordinate.is_exact().then_some((keyed, factor, rest))
        };
        let [(a, factor, a_rest), (b, b_factor, b_rest)] = [split(pair[0])?, split(pair[1])?];
        let spread = a_rest.max.max(b_rest.max) - a_rest.min.min(b_rest.min);
        (a.view == b.view && factor == b_factor && spread < factor.abs()).then_some([a.key, b.key])
    }

    fn keyed(&self, node: NodeId, values: &[Evaluated], contents: &dyn Fn(usize) -> Option<Contents>) -> Option<Keyed> {
        let load = |node: NodeId, wanted: Contents| match *self.plain(node, values) {
            Node::Load { view, position, .. } if contents(view) == Some(wanted) && values[position].0.is_exact() => {
                Some(Keyed { view, key: values[position].0 })
            }
            _ => None,
        };
        match *self.node(node) {
            Node::Counter { start, end, is_inclusive: false, .. } | Node::InSubview { start, end, .. } => {
                let (start, end) = (load(start, Contents::Ascending)?, load(end, Contents::Ascending)?);
                (start.view == end.view && end.key.plus(-1, &start.key)?.single() == Some(1)).then_some(start)
            }
            Node::Pushed { view, .. } => Some(Keyed { view, key: Affine::NEVER }),
            _ => load(node, Contents::Distinct),
        }
    }

    /// What a condition such as `(i + j) % 2 == colour` says of any two iterations that both meet it.
    pub fn congruence(&self, condition: NodeId, values: &[Evaluated]) -> Option<Congruence> {
        let Node::Compare(comparison, a, b) = *self.node(condition) else { return None };
        let single = |node: NodeId| Some(values[node].0).filter(Affine::is_exact)?.single();
        [[a, b], [b, a]].into_iter().find_map(|[remainder, colour]| {
            let (sum, modulus) = match *self.plain(remainder, values) {
                Node::Binary(Operator::Rem | Operator::RemEuclid, sum, modulus, _) => (values[sum].0, single(modulus)?),
                Node::Binary(Operator::BitAnd, sum, mask, _) if single(mask)? == 1 => (values[sum].0, 2),
                _ => return None,
            };
            let is_one_colour = match (comparison, single(colour)?) {
                (Comparison::Equal, _) => true,
                (Comparison::Unequal, 0 | 1) => modulus == 2 && sum.min >= 0,
                _ => false,
            };
            let mut factors = [0; MAX_RANK];
            for term in sum.terms() {
                *factors.get_mut(term.variable)? = term.factor.into();
            }
            let is_valid = is_one_colour && (1..1 << 32).contains(&modulus) && sum.is_exact() && sum.is_linear();
            is_valid.then_some(Congruence { factors, modulus })
        })
    }
}
