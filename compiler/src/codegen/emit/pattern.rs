//! Patterns, as a test with no effect and a list of bindings.

use super::types::literal;
use super::{Emitter, Flow, Kind, Local, Val};
use crate::tree::ir::{Expr, Pattern};
use crate::types::{Record, Type};

#[derive(Default)]
pub(super) struct Matched {
    /// All must hold, and each may rely on those before it.
    tests: Vec<String>,
    bindings: Vec<(usize, Val)>,
}

impl Matched {
    /// `None` if the pattern always matches.
    pub(super) fn test(&self) -> Option<String> {
        (!self.tests.is_empty()).then(|| self.tests.join(" && "))
    }
}

impl Emitter<'_> {
    /// Binds a pattern that rustc found irrefutable.
    pub(super) fn bind(&mut self, pattern: &Pattern, subject: Val) -> Flow<()> {
        let subject = if matches!(pattern, Pattern::Bind(_, Pattern::Any)) { subject } else { self.subject(subject) };
        let matched = self.matched(pattern, &subject)?;
        self.introduce(matched);
        Ok(())
    }

    /// The value in a form that several tests can repeat.
    pub(super) fn subject(&mut self, value: Val) -> Val {
        if value.kind == Kind::Computed { self.snapshot(value) } else { value }
    }

    pub(super) fn introduce(&mut self, matched: Matched) {
        for (local, value) in matched.bindings {
            let (name, mutable) = self.function.body.locals[local];
            let variable = self.declare(name, &value, if mutable { Kind::Place } else { Kind::Fixed });
            self.locals.insert(local, Local::Bound(variable));
        }
    }

    pub(super) fn matched(&mut self, pattern: &Pattern, subject: &Val) -> Flow<Matched> {
        let mut matched = Matched::default();
        self.walk(pattern, subject.clone(), false, &mut matched)?;
        Ok(matched)
    }

    /// `borrowed` is Rust's default binding mode: set once a pattern has looked through a reference.
    fn walk(&mut self, pattern: &Pattern, subject: Val, borrowed: bool, matched: &mut Matched) -> Flow<()> {
        let inner_borrowed = borrowed || matches!(subject.ty, Type::Reference(_));
        match pattern {
            Pattern::Any | Pattern::Rest => {}
            Pattern::Bind(local, inner) => {
                let value = if borrowed { self.borrow(subject.clone()) } else { subject.clone() };
                matched.bindings.push((*local, value));
                self.walk(inner, subject, borrowed, matched)?;
            }
            Pattern::Reference(inner) => {
                let Type::Reference(target) = &subject.ty else { return Err(self.unsupported("this pattern")) };
                self.walk(
                    inner,
                    Val::new(format!("(*{})", subject.code), (**target).clone(), Kind::Place),
                    false,
                    matched,
                )?;
            }
            Pattern::Constant(constant) => {
                let constant = self.pattern_constant(constant, &subject)?;
                matched.tests.push(self.same(&subject.referent(), &constant));
            }
            Pattern::Range(low, high, included) => {
                let subject = subject.referent();
                for (bound, symbol) in [(low, ">="), (high, if *included { "<=" } else { "<" })] {
                    if let Some(bound) = bound {
                        matched.tests.push(format!(
                            "{} {symbol} {}",
                            subject.code,
                            self.pattern_constant(bound, &subject)?.code
                        ));
                    }
                }
            }
            Pattern::Either(cases) => self.either(cases, &subject, borrowed, matched)?,
            Pattern::Items(name, items) => {
                let parts = self.parts(&subject.referent(), name, matched)?;
                let rest = items.iter().position(|item| matches!(item, Pattern::Rest)).unwrap_or(items.len());
                for (at, item) in items.iter().enumerate().filter(|(at, _)| *at != rest) {
                    let part = if at < rest { at } else { parts.len() + at - items.len() };
                    self.walk(item, parts[part].clone(), inner_borrowed, matched)?;
                }
            }
            Pattern::Fields(name, fields) => {
                let subject = subject.referent();
                let Type::Record(record) = &subject.ty else { return Err(self.unsupported("this pattern")) };
                let (variant, parts) = (self.variant_number(record, name)?, self.parts(&subject, name, matched)?);
                for (field, inner) in *fields {
                    self.walk(
                        inner,
                        parts[self.field_number(record, variant, field)?].clone(),
                        inner_borrowed,
                        matched,
                    )?;
                }
            }
        }
        Ok(())
    }

    /// A literal in a pattern has the type of what it is matched against.
    fn pattern_constant(&mut self, constant: &Expr, subject: &Val) -> Flow {
        match constant {
            Expr::Number(text, _) => self.number(text, subject.ty.referent().primitive()),
            _ => self.value(constant).map(Val::referent),
        }
    }

    /// The items or fields of `subject`, after a test that it is the variant `name`.
    fn parts(&mut self, subject: &Val, name: &str, matched: &mut Matched) -> Flow<Vec<Val>> {
        match &subject.ty {
            Type::Array(item, len) => Ok((0..*len).map(|at| subject.item(&at.to_string(), item)).collect()),
            Type::Record(record) => {
                let variant = self.variant_number(record, name)?;
                matched.tests.extend(is_variant(subject, record, variant));
                Ok((0..record.variants[variant].fields.len())
                    .map(|field| self.field(subject, record, variant, field))
                    .collect())
            }
            _ => Err(self.unsupported("this pattern")),
        }
    }

    fn either(&mut self, cases: &[Pattern], subject: &Val, borrowed: bool, matched: &mut Matched) -> Flow<()> {
        let (mut tests, mut bindings) = (Vec::new(), Vec::<(usize, Val)>::new());
        for case in cases.iter().rev() {
            let mut this = Matched::default();
            self.walk(case, subject.clone(), borrowed, &mut this)?;
            let test = format!("({})", this.test().as_deref().unwrap_or("true"));
            for (local, value) in this.bindings {
                match bindings.iter_mut().find(|(known, _)| *known == local) {
                    Some((_, later)) => later.code = format!("({test} ? {} : {})", value.code, later.code),
                    None => bindings.push((local, value)),
                }
            }
            tests.insert(0, test);
        }
        matched.tests.push(format!("({})", tests.join(" || ")));
        matched.bindings.extend(bindings);
        Ok(())
    }

    /// A constant in a pattern is compared field by field.
    fn same(&mut self, left: &Val, right: &Val) -> String {
        let mut tests = vec![];
        match &left.ty {
            Type::Array(item, len) => {
                let items = (0..*len).map(|at| at.to_string());
                tests.extend(items.map(|at| self.same(&left.item(&at, item), &right.item(&at, item))));
            }
            Type::Record(record) => {
                tests.extend(record.tag.map(|_| format!("{}.tag == {}.tag", left.code, right.code)));
                for (variant, fields) in record.variants.iter().map(|variant| variant.fields.len()).enumerate() {
                    let applies = is_variant(right, record, variant).unwrap_or("true".into());
                    for field in 0..fields {
                        let [left, right] = [left, right].map(|side| self.field(side, record, variant, field));
                        tests.push(format!("(!({applies}) || {})", self.same(&left, &right)));
                    }
                }
            }
            _ => return format!("{} == {}", left.code, right.code),
        }
        if tests.is_empty() { "true".into() } else { format!("({})", tests.join(" && ")) }
    }
}

pub(super) fn is_variant(subject: &Val, record: &Record, variant: usize) -> Option<String> {
    record
        .tag
        .map(|tag| format!("{}.tag == {}", subject.code, literal(tag, record.variants[variant].discriminant as u64)))
}
