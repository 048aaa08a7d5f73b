//! Random patterns, and the `match` that tries them.

use crate::code::{Code, Precedence};
use crate::scope::Generator;
use crate::types::{Scalar, Type};

impl Generator<'_> {
    pub fn match_on(&mut self, depth: u32, arm: &dyn Fn(&mut Self) -> String) -> Code {
        let ty = self.any_type();
        let mut text = format!("match {} {{ ", self.expression(ty, depth).within(Precedence::Or));
        for _ in 0..self.random.u8(1..=2) {
            text += &self.scoped(|this| {
                let (since, pattern) = (this.variables.len(), this.pattern(ty));
                // The body language has no guard on alternatives that bind names.
                let may_guard = !pattern.contains('|') || this.variables.len() == since;
                let guard =
                    (may_guard && this.one_in(3)).then(|| format!(" if {}", this.frozen(|this| this.condition(0))));
                format!("{pattern}{} => {}, ", guard.unwrap_or_default(), arm(this))
            });
        }
        Code::block(format!("{text}_ => {} }}", arm(self)))
    }

    /// Declares the names that it binds.
    pub fn pattern(&mut self, ty: Type) -> String {
        let since = self.variables.len();
        match ty {
            Type::Scalar(scalar) if self.one_in(3) => {
                format!("{} @ ({})", self.binding(scalar, since), self.test(scalar))
            }
            Type::Scalar(scalar) => format!("({})", self.test(scalar)),
            Type::Array(item) if self.one_in(3) => format!("[.., {}]", self.part(item, since)),
            Type::Array(item) => format!("[{}, _, {}]", self.part(item, since), self.part(item, since)),
            Type::Pair(first, second) if first == second && self.one_in(2) => {
                let (name, test) = (self.binding(first, since), self.test(first));
                format!("(({name}, {test}) | ({test}, {name}))")
            }
            Type::Pair(first, second) => format!("({}, {})", self.part(first, since), self.part(second, since)),
            Type::Optional(_) if self.one_in(4) => "None".into(),
            Type::Optional(value) => format!("Some({})", self.part(value, since)),
            Type::Ordering => "Ordering::Less".into(),
        }
    }

    fn part(&mut self, scalar: Scalar, since: usize) -> String {
        if self.one_in(2) { self.binding(scalar, since) } else { format!("({})", self.test(scalar)) }
    }

    fn binding(&mut self, scalar: Scalar, since: usize) -> String {
        let name = self.name(since);
        self.bind(&name, Some(scalar.into()), false);
        name
    }

    /// A pattern that binds nothing.
    fn test(&mut self, scalar: Scalar) -> String {
        match scalar {
            Scalar::Bool => self.random.bool().to_string(),
            Scalar::F32 | Scalar::F64 => self.pick(&["0.0", "-1.0..=0.5", "..0.0", "0.5..", "0.0..2.5 | -2.5"]).into(),
            _ => {
                let [a, b] = [(); 2].map(|()| scalar.integer(&mut self.random));
                let (low, high) = (a.min(b), a.max(b));
                match self.random.u8(..6) {
                    0 => format!("{low} | {high} | {scalar}::MAX"),
                    1 => format!("{high}.."),
                    2 => format!("..={low}"),
                    3 => format!("{scalar}::MIN..={high}"),
                    4 if low < high => format!("{low}..{high}"),
                    _ => format!("{low}..={high}"),
                }
            }
        }
    }
}
