//! What an expression is known to be when it is used as an index. `launch::site` receives the result.

use super::lanes::{Lane, Step};
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};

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

#[derive(Clone, PartialEq)]
pub enum Constant {
    Literal(i128),
    Capture(usize),
    Item(usize, Box<Constant>),
    Typed(&'static str, Box<Constant>, Box<Constant>),
    Offset(Box<Constant>, bool, Box<Constant>),
    Scaled(Box<Constant>, Box<Constant>),
    Cast(Box<Constant>, String),
}

impl Constant {
    fn offset(self, adds: bool, other: Self) -> Self {
        match (self, other) {
            (Self::Literal(a), Self::Literal(b)) => Self::Literal(if adds { a + b } else { a - b }),
            (a, Self::Literal(0)) => a,
            (Self::Literal(0), b) if adds => b,
            (a, b) => Self::Offset(Box::new(a), adds, Box::new(b)),
        }
    }

    fn times(self, other: Self) -> Self {
        match (self, other) {
            (Self::Literal(a), Self::Literal(b)) if a.abs().max(b.abs()) >> 32 == 0 => Self::Literal(a * b),
            (Self::Literal(0), _) => Self::Literal(0),
            (Self::Literal(1), b) => b,
            (a, b) => Self::Scaled(Box::new(a), Box::new(b)),
        }
    }

    /// The captures that must be integers, or with `true` arrays of them, for this to be an integer.
    pub fn leaves(&self) -> Vec<(usize, bool)> {
        match self {
            Self::Literal(_) | Self::Cast(..) => Vec::new(),
            Self::Capture(capture) => vec![(*capture, false)],
            Self::Item(capture, _) => vec![(*capture, true)],
            Self::Typed(_, a, b) | Self::Offset(a, _, b) | Self::Scaled(a, b) => [a.leaves(), b.leaves()].concat(),
        }
    }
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
            "Mul" => return self.scaled(other).or_else(|| other.scaled(self)).unwrap_or_default(),
            "Min" if self.moving_point().is_some() => return Self::AtMost(Box::new(self.clone())),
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

impl ToTokens for Constant {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(match self {
            Self::Literal(value) => quote!(Constant::Literal(#value)),
            Self::Capture(capture) => quote!(Constant::Capture(#capture)),
            Self::Item(capture, at) => quote!(Constant::Item(#capture, &#at)),
            Self::Offset(a, adds, b) => quote!(Constant::Offset(&#a, #adds, &#b)),
            Self::Scaled(a, b) => quote!(Constant::Scaled(&#a, &#b)),
            Self::Typed(name, a, b) => {
                let name = format_ident!("{name}");
                quote!(Constant::Typed(Operation::#name, &#a, &#b))
            }
            Self::Cast(value, primitive) => {
                let primitive = format_ident!("{primitive}");
                quote!(Constant::Cast(&#value, ::dualview::__private::Primitive::#primitive))
            }
        });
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
