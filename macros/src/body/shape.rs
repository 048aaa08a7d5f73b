//! What an expression is known to be when it is used as an index. `launch::site` receives the result.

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
}

/// An integer that lies between two edges, both included.
#[derive(Clone, PartialEq)]
pub struct Interval {
    pub low: Edge,
    high: Edge,
    pub proof: Proof,
    pub sweep: Sweep,
}

/// A loop variable, by its axis, plus a constant.
#[derive(Clone, PartialEq)]
pub struct Edge {
    pub variable: Option<usize>,
    pub offset: Constant,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Proof {
    Given,
    Fits,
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

    /// The captures that must be integers, or with `true` arrays of them, for this to be an integer.
    pub fn leaves(&self) -> Vec<(usize, bool)> {
        match self {
            Self::Literal(_) | Self::Cast(..) => Vec::new(),
            Self::Capture(capture) => vec![(*capture, false)],
            Self::Item(capture, _) => vec![(*capture, true)],
            Self::Typed(_, a, b) | Self::Offset(a, _, b) => [a.leaves(), b.leaves()].concat(),
        }
    }
}

impl Edge {
    fn join(self, adds: bool, other: Self) -> Option<Self> {
        let variable = match (self.variable, other.variable) {
            (variable, None) => variable,
            (None, variable) if adds => variable,
            _ => return None,
        };
        Some(Self { variable, offset: self.offset.offset(adds, other.offset) })
    }
}

impl Shape {
    fn point(variable: Option<usize>, offset: Constant) -> Self {
        let edge = Edge { variable, offset };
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
            Self::Unknown | Self::Items(_) => None,
        }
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
        let (Some(a), Some(b), "Add" | "Sub") = (self.interval(), other.interval(), name) else { return Self::Unknown };
        let (adds, proof) = (name == "Add", a.proof.max(b.proof).max(Proof::Fits));
        let sweep = match (a.sweep, b.sweep) {
            (sweep, Sweep::Point) | (Sweep::Point, sweep) => sweep,
            _ => Sweep::Some,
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
        match (self.as_constant(), self.interval()) {
            (Some(value), _) => Self::constant(Constant::Cast(Box::new(value), primitive)),
            (_, Some(interval)) if primitive.ends_with("64") => {
                // A sum that wrapped in a narrower type stays wrapped.
                let proof = if interval.proof == Proof::Given { Proof::Given } else { Proof::None };
                Self::Within(Box::new(Interval { proof, ..interval }))
            }
            _ => Self::Unknown,
        }
    }

    /// The variable of the inner loop `number`. It takes every value of its range if `dense`.
    pub fn counter(start: &Self, end: &Self, included: bool, number: usize, dense: bool) -> Self {
        let (Some(low), Some(high)) = (start.interval(), end.interval()) else { return Self::Unknown };
        let fixed = start.as_constant().is_some() && end.as_constant().is_some();
        let last = high.high.offset.offset(false, Constant::Literal((!included).into()));
        Self::Within(Box::new(Interval {
            low: low.low,
            high: Edge { variable: high.high.variable, offset: last },
            // Bounds that depend on the iteration may wrap.
            proof: if fixed { Proof::Given } else { Proof::None },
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
        let [low, high] = [&self.low, &self.high].map(|Edge { variable, offset }| {
            let variable = super::optional(*variable);
            quote!(Edge(#variable, #offset))
        });
        let proof = match self.proof {
            Proof::Given => quote!(Given),
            Proof::Fits => quote!(Fits),
            Proof::None => quote!(None),
        };
        tokens.extend(quote!(Coordinate::Between(#low, #high, Proof::#proof)));
    }
}
