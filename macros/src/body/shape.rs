//! What an expression is known to be when it is used as an index. `launch::site` receives the result.

use super::constant::Constant;
use super::lanes::{Lane, Step};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};

#[derive(Clone, Default, PartialEq)]
pub enum Shape {
    #[default]
    Unknown,
    /// The loop's index: an integer, or an array of them.
    Index,
    /// An array or a tuple.
    Items(Vec<Shape>),
    Within(Box<Interval>),
    /// An integer that is no greater than one of this shape.
    AtMost(Box<Shape>),
    /// An integer of this shape that differs between the iterations of an inner loop.
    Lane(Lane, Box<Shape>),
}

/// An integer that lies between two edges, both included.
#[derive(Clone, PartialEq)]
pub struct Interval {
    pub low: Edge,
    pub high: Edge,
    pub proof: Proof,
    pub sweep: Sweep,
}

/// A loop variable, by its axis, times a constant and plus another.
#[derive(Clone, PartialEq)]
pub struct Edge {
    pub variable: Option<usize>,
    pub scale: Constant,
    pub offset: Constant,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Proof {
    Given,
    Fits,
    /// No proof, but a value that wrapped still equals one between the edges, modulo its type.
    Modular,
    None,
}

/// Which values of the interval one iteration takes.
#[derive(Clone, Copy, PartialEq)]
pub enum Sweep {
    /// The only one.
    Point,
    /// Each, if the inner loop with this number runs to its end.
    Loop(usize),
    Some,
}

impl Edge {
    fn join(self, adds: bool, other: Self) -> Option<Self> {
        let (variable, scale) = match (self.variable, other.variable) {
            (variable, None) => (variable, self.scale),
            (None, variable) if adds => (variable, other.scale),
            _ => return None,
        };
        Some(Self { variable, scale, offset: self.offset.offset(adds, other.offset) })
    }
}

impl Interval {
    pub fn captures(&self) -> impl Iterator<Item = usize> {
        [&self.low, &self.high].into_iter().flat_map(|edge| [&edge.scale, &edge.offset]).flat_map(Constant::captures)
    }

    /// Whether both edges are one loop variable, unscaled, plus a constant; or have no variable.
    pub fn is_unscaled(&self) -> bool {
        [&self.low, &self.high].iter().all(|edge| edge.scale == Constant::Literal(1))
    }
}

impl Shape {
    fn point(variable: Option<usize>, offset: Constant) -> Self {
        let edge = Edge { variable, scale: Constant::Literal(1), offset };
        Self::Within(Box::new(Interval { low: edge.clone(), high: edge, proof: Proof::Given, sweep: Sweep::Point }))
    }

    pub fn constant(value: Constant) -> Self {
        Self::point(None, value)
    }

    /// As an integer. The compiler has checked that it is one, or the launch will find that it cannot evaluate it.
    pub fn interval(&self) -> Option<Interval> {
        match self {
            Self::Index => self.item(0).interval(),
            Self::Within(interval) => Some((**interval).clone()),
            Self::Lane(_, shape) => shape.interval(),
            Self::Unknown | Self::Items(_) | Self::AtMost(_) => None,
        }
    }

    pub fn lane(&self) -> Option<&Lane> {
        if let Self::Lane(lane, _) = self { Some(lane) } else { None }
    }

    pub fn with_lane(self, lane: Option<Lane>) -> Self {
        match lane {
            Some(lane) => Self::Lane(lane, Box::new(self)),
            None => self,
        }
    }

    /// The interval, if it is one value that depends on a loop variable.
    fn moving_point(&self) -> Option<Interval> {
        self.interval().filter(|it| it.sweep == Sweep::Point && it.low.variable.is_some())
    }

    /// A counter between constants, times a literal.
    fn stretched(&self, factor: &Self) -> Option<Self> {
        let Interval { mut low, mut high, .. } = self.interval().filter(|it| it.proof <= Proof::Fits)?;
        let (None, factor @ Constant::Literal(1..)) = (low.variable.or(high.variable), factor.as_constant()?) else {
            return None;
        };
        (low.offset, high.offset) = (low.offset.times(factor.clone()), high.offset.times(factor));
        Some(Self::Within(Box::new(Interval { low, high, proof: Proof::Fits, sweep: Sweep::Some })))
    }

    fn scaled(&self, factor: &Self) -> Option<Self> {
        let (Interval { low: Edge { variable, scale, offset }, proof, sweep, .. }, factor) =
            (self.moving_point()?, factor.as_constant()?);
        let edge = Edge { variable, scale: scale.times(factor.clone()), offset: offset.times(factor) };
        Some(Self::Within(Box::new(Interval { low: edge.clone(), high: edge, proof: proof.max(Proof::Fits), sweep })))
    }

    pub fn as_constant(&self) -> Option<Constant> {
        self.interval().filter(|it| it.sweep == Sweep::Point && it.low.variable.is_none()).map(|it| it.low.offset)
    }

    /// One item of an array or a tuple.
    pub fn item(&self, at: usize) -> Self {
        match self {
            Self::Index if at < 8 => Self::point(Some(at), Constant::Literal(0)),
            Self::Items(items) => items.get(at).cloned().unwrap_or_default(),
            _ => self.indexed(&Self::constant(Constant::Literal(at as i128))),
        }
    }

    pub fn indexed(&self, position: &Self) -> Self {
        match (self, self.as_constant(), position.as_constant()) {
            (Self::Index | Self::Items(_), _, Some(Constant::Literal(at @ 0..8))) => self.item(at as usize),
            (_, Some(Constant::Capture(array)), Some(at)) => Self::constant(Constant::Item(array, Box::new(at))),
            _ => Self::Unknown,
        }
    }

    /// `name` is a variant of `site::Operation`.
    pub fn operate(&self, name: &'static str, other: &Self) -> Self {
        if let (Some(a), Some(b)) = (self.as_constant(), other.as_constant()) {
            return Self::constant(Constant::Typed(name, Box::new(a), Box::new(b)));
        }
        match name {
            "Mul" => {
                let product = |[a, b]: [&Self; 2]| a.scaled(b).or_else(|| a.stretched(b));
                return product([self, other]).or_else(|| product([other, self])).unwrap_or_default();
            }
            "Min" if self.moving_point().is_some() => return Self::AtMost(Box::new(self.clone())),
            // The zero has no value unless the receiver is an integer, whose `min` is known.
            "Min" if let (Some(receiver), Some(_)) = (self.as_constant(), other.moving_point()) => {
                let zero = Self::constant(receiver.times(Constant::Literal(0)));
                return Self::AtMost(Box::new(other.operate("Add", &zero)));
            }
            _ => {}
        }
        let (Some(a), Some(b), "Add" | "Sub") = (self.interval(), other.interval(), name) else { return Self::Unknown };
        let (adds, proof) = (name == "Add", a.proof.max(b.proof).max(Proof::Fits));
        let (sweep, proof) = match (a.sweep, b.sweep) {
            (sweep, Sweep::Point) => (sweep, proof),
            // A sweep in reverse is not in step with one that has the same edges.
            (Sweep::Point, sweep) => (if adds { sweep } else { Sweep::Some }, proof),
            _ => (Sweep::Some, if proof == Proof::Modular { Proof::None } else { proof }),
        };
        let (b_low, b_high) = if adds { (b.low, b.high) } else { (b.high, b.low) };
        let edges = a.low.join(adds, b_low).zip(a.high.join(adds, b_high));
        edges.map_or(Self::Unknown, |(low, high)| Self::Within(Box::new(Interval { low, high, proof, sweep })))
    }

    /// Only a cast to 64 bits keeps a loop variable's values apart.
    pub fn cast(&self, target: &str) -> Self {
        let primitive = match target {
            "usize" => "U64".into(),
            "isize" => "I64".into(),
            "u8" | "u16" | "u32" | "u64" | "i8" | "i16" | "i32" | "i64" => target.to_uppercase(),
            _ => return Self::Unknown,
        };
        let mut lane = self.lane().filter(|_| primitive.ends_with("64")).cloned();
        lane.iter_mut().for_each(|lane| lane.steps.push(Step("Cast", primitive.clone(), Vec::new())));
        let shape = match (self.as_constant(), self.interval()) {
            (Some(value), _) => Self::constant(Constant::Cast(Box::new(value), primitive)),
            (_, Some(interval)) if primitive.ends_with("64") => {
                // A sum that wrapped in a narrower type stays wrapped.
                let proof = if interval.proof == Proof::Given { Proof::Given } else { Proof::None };
                Self::Within(Box::new(Interval { proof, ..interval }))
            }
            _ => Self::Unknown,
        };
        shape.with_lane(lane)
    }

    /// The variable of the inner loop `number`. It takes every value of its range if `dense`.
    pub fn counter(start: &Self, end: &Self, included: bool, number: usize, dense: bool) -> Self {
        let limit = if let Self::AtMost(limit) = end { limit } else { end };
        let (Some(low), Some(high)) = (start.interval(), limit.interval()) else { return Self::Unknown };
        let fixed = start.as_constant().is_some() && end.as_constant().is_some();
        let are_points = [&low, &high].iter().all(|bound| bound.sweep == Sweep::Point && bound.proof <= Proof::Fits);
        let last = high.high.offset.offset(false, Constant::Literal((!included).into()));
        Self::Within(Box::new(Interval {
            low: low.low,
            high: Edge { offset: last, ..high.high },
            // Bounds that depend on the iteration may wrap.
            proof: match (fixed, are_points) {
                (true, _) => Proof::Given,
                (_, true) => Proof::Modular,
                _ => Proof::None,
            },
            sweep: if fixed && dense { Sweep::Loop(number) } else { Sweep::Some },
        }))
    }
}

impl ToTokens for Interval {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let [low, high] = [&self.low, &self.high].map(|Edge { variable, scale, offset }| {
            let variable = super::optional(*variable);
            quote!(Edge(#variable, #scale, #offset))
        });
        let proof = match self.proof {
            Proof::Given => quote!(Given),
            Proof::Fits => quote!(Fits),
            Proof::Modular | Proof::None => quote!(None),
        };
        tokens.extend(quote!(Coordinate::Between(#low, #high, Proof::#proof)));
    }
}
