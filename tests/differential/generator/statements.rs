//! Random statements: bindings, assignments, branches, loops that always end, and jumps.

use crate::code::{Code, Precedence};
use crate::operations::arithmetic;
use crate::scope::Generator;
use crate::types::{Scalar, Type};

impl Generator<'_> {
    /// A case that takes two variables through control flow, and gives what they end as.
    pub fn shape(&mut self, scalar: Scalar) -> String {
        self.theme = scalar;
        self.scoped(|this| {
            let (x, y) = (this.variable("x", scalar.into()), this.any_type());
            format!("{{ {x} {} {} Bits::bits((x, y)) }}", this.variable("y", y), this.control(2))
        })
    }

    pub fn variable(&mut self, name: &str, ty: Type) -> String {
        let value = self.expression(ty, 0);
        self.bind(name, Some(ty), true);
        format!("let mut {name} = {value};")
    }

    /// The inside of a block. It ends in an effect, so that what it declares can matter.
    fn statements(&mut self, depth: u32) -> String {
        self.scoped(|this| {
            let first = match this.random.u8(..8) {
                0 | 1 => this.declaration(),
                2 if !this.targets.is_empty() || this.one_in(2) => {
                    format!("if {} {{ {}; }}", this.condition(0), this.jump())
                }
                3..=6 if depth > 0 => this.control(depth),
                _ => String::new(),
            };
            format!("{first} {}", this.assignment(1)).trim().into()
        })
    }

    fn declaration(&mut self) -> String {
        let (ty, mutable) = (self.any_type(), self.one_in(2));
        let keyword = if mutable { "let mut" } else { "let" };
        match self.random.u8(..6) {
            0 => {
                let (value, jump) = (self.expression(ty, 1), self.jump());
                format!("let {} = ({value}) else {{ {jump} }};", self.pattern(ty))
            }
            1 => {
                let name = self.name(self.variables.len());
                self.bind(&name, None, false);
                let (test, then, otherwise) = (self.condition(0), self.inferred(ty, 0), self.inferred(ty, 0));
                self.bind(&name, Some(ty), mutable);
                format!("{keyword} {name}: {ty}; if {test} {{ {name} = {then}; }} else {{ {name} = {otherwise}; }}")
            }
            _ => {
                let value = self.inferred(ty, 1);
                format!("{keyword} {}: {ty} = {value};", self.declare(ty, mutable))
            }
        }
    }

    /// Changes a variable, or else the trace.
    pub fn assignment(&mut self, depth: u32) -> String {
        let places = self.places(true);
        if places.is_empty() || self.one_in(8) {
            let ty = self.any_type();
            return format!("Bits::noted({}, trace);", self.expression(ty, 0));
        }
        match self.pick(&places) {
            (place, Type::Scalar(scalar)) => self.update(&place, scalar, depth),
            (array, Type::Array(item)) if self.one_in(2) => {
                let index = self.index(0);
                let place = format!("{array}[{}]", if depth > 0 { self.disturbing("x y", index) } else { index });
                self.update(&place, item, depth)
            }
            (array, Type::Array(item)) if self.one_in(2) => self.scoped(|this| {
                this.bind(&array, None, false);
                match this.random.u8(..3) {
                    0 => format!("{array}.reverse();"),
                    1 => format!("{array}.fill({});", this.inferred(item, depth)),
                    _ => format!("{array}.swap({}, {});", this.index(0), this.index(0)),
                }
            }),
            (option, Type::Optional(value)) if self.one_in(2) => {
                let call =
                    if self.one_in(2) { "take()".into() } else { format!("replace({})", self.pick(&value.inputs())) };
                format!("Bits::noted({option}.{call}, trace);")
            }
            (place, ty) if self.one_in(3) => {
                let (other, other_ty) = self.pick(&places);
                format!("({place}, {other}) = ({}, {});", self.inferred(ty, 0), self.inferred(other_ty, depth))
            }
            (place, ty) => format!("{place} = {};", self.expression(ty, depth)),
        }
    }

    fn update(&mut self, place: &str, scalar: Scalar, depth: u32) -> String {
        let value = self.inferred(scalar, depth);
        let value = if depth > 0 { self.disturbing(place, value) } else { value };
        match self.random.u8(..16) {
            0..=3 => format!("{place} = {value};"),
            4..=6 => format!("assign({value}, &mut {place});"),
            // A block gives a copy, so this changes nothing.
            7 => format!("assign({value}, &mut {{ {place} }});"),

            8 | 9 if scalar.is_integer() => {
                let (symbol, count) = (self.pick(&["<<", ">>"]), self.integer_type());
                format!("{place} {symbol}= {};", self.count(count, 0))
            }
            _ => format!("{place} {}= {value};", self.pick(arithmetic(scalar))),
        }
    }

    pub fn jump(&mut self) -> String {
        if self.targets.is_empty() || self.one_in(6) {
            let ty = self.any_type();
            return format!("return Bits::bits({})", self.expression(ty, 0));
        }
        let at = self.random.usize(..self.targets.len());
        let target = self.targets[at].clone();
        let is_implied = target.is_loop && at + 1 == self.targets.len() && self.one_in(2);
        let label = if is_implied { String::new() } else { format!(" {}", target.label) };
        match target.value {
            _ if target.is_loop && self.one_in(2) => format!("continue{label}"),
            Some(ty) => format!("break{label} {}", self.expression(ty, 0)),
            None => format!("break{label}"),
        }
    }

    fn control(&mut self, depth: u32) -> String {
        let below = depth - 1;
        self.scoped(|this| match this.random.u8(..12) {
            0 => format!("if {} {{ {} }} else {{ {} }}", this.condition(1), this.statements(below), this.statements(0)),
            1 => format!("if {} else {{ {} }}", this.scoped(|it| it.test_and_block(below)), this.statements(0)),
            2 => this.match_on(0, &|this| format!("{{ {} }}", this.statements(0))).text,
            3 => this.loop_that_moves_its_bound(below),
            4..=6 => {
                let (item, sequence) = this.range();
                let (name, label) = (this.declare(item.into(), false), this.label(true, None));
                format!(
                    "{label}: for {name} in {sequence} {{ Bits::noted({name}, trace); {} }}",
                    this.statements(below)
                )
            }
            7 => this.array_loop(below),
            8 | 9 => this.while_loop(below),
            kind => this.breaking_with_value(kind == 10, below),
        })
    }

    /// `let .. = .. && .. { .. }`.
    fn test_and_block(&mut self, depth: u32) -> String {
        let ty = self.any_type();
        let (value, pattern) = (self.expression(ty, 1).within(Precedence::Comparison), self.pattern(ty));
        let chained = if self.one_in(2) { format!(" && {}", self.condition(0)) } else { String::new() };
        format!("let {pattern} = {value}{chained} {{ {} }}", self.statements(depth))
    }

    /// The bounds are read once. If they were read again, the loop would end early.
    fn loop_that_moves_its_bound(&mut self, depth: u32) -> String {
        let item = self.integer_type();
        let end = self.expression(item, 0).infix("%", &Code::atom("6"));
        let (name, label) = (self.declare(item.into(), false), self.label(true, None));
        let body = self.statements(depth);
        format!(
            "{{ let mut end = {end}; {label}: for {name} in 0..end {{ end /= 2; Bits::noted({name}, trace); {body} }} }}"
        )
    }

    /// A short range, and the type of its items.
    fn range(&mut self) -> (Scalar, String) {
        let (item, limits) = (self.integer_type(), self.pick(&["..", "..="]));
        let [a, b] = [(); 2].map(|()| self.expression(item, 0));
        let few = |bound: &Code| bound.infix("%", &Code::atom("5"));
        let has_length = item.bits() < 32 || (limits == ".." && !matches!(item, Scalar::I64 | Scalar::U64));
        let mut text = match self.random.u8(..5) {
            0 => format!("({item}::MAX - ({}){limits}{item}::MAX)", a.infix("&", &Code::atom("3"))),
            1 => format!("({item}::MIN{limits}{item}::MIN + ({}))", a.infix("&", &Code::atom("3"))),
            2 => {
                let order = if self.one_in(2) { ".rev()" } else { "" };
                format!("({a}{limits}{b}){order}.step_by({item}::MAX as usize / 3)")
            }
            _ => format!("({}{limits}{})", few(&a), few(&b)),
        };
        for _ in 0..2 {
            // Only a range that knows its length can be reversed after `step_by`.
            match self.random.u8(..4) {
                0 if has_length || !text.contains("step_by") => text += ".rev()",
                1 if !text.contains("step_by") => {
                    text += &format!(".step_by({})", self.pick(&["2", "3", "b_usize % 7"]))
                }
                _ => {}
            }
        }
        (item, text)
    }

    fn array_loop(&mut self, depth: u32) -> String {
        let mut arrays = self.visible(true).into_iter().filter_map(|(name, ty)| match ty {
            Type::Array(item) => Some((name, item)),
            _ => None,
        });
        if let Some((array, item)) = arrays.next_back().filter(|_| self.one_in(2)) {
            self.bind(&array, None, false);
            self.bind("(*item)", Some(item.into()), true);
            return format!(
                "{}: for item in {array}.iter_mut() {{ {} }}",
                self.label(true, None),
                self.statements(depth)
            );
        }
        let item = self.scalar();
        let array = self.expression(Type::Array(item), 0);
        self.bind("position", Some(Scalar::Usize.into()), false);
        let (name, label) = (self.declare(item.into(), false), self.label(true, None));
        let body = self.statements(depth);
        format!(
            "{label}: for (position, {name}) in {array}.into_iter().enumerate() {{ Bits::noted({name}, trace); {body} }}"
        )
    }

    fn while_loop(&mut self, depth: u32) -> String {
        // A condition cannot hold a jump without a label.
        let targets = std::mem::take(&mut self.targets);
        let test = if self.one_in(3) {
            let ty = self.any_type();
            let value = self.expression(ty, 0).within(Precedence::Comparison);
            format!("let {} = {value}", self.pattern(ty))
        } else {
            self.condition(1)
        };
        self.targets = targets;
        let (label, body) = (self.label(true, None), self.statements(depth));
        format!("{{ let mut turns = 0; {label}: while turns < 4 && {test} {{ turns += 1; {body} }} }}")
    }

    /// Assigns to `x` the value of a `loop` or of a labelled block.
    fn breaking_with_value(&mut self, is_loop: bool, depth: u32) -> String {
        let ty = Type::from(self.theme);
        let label = self.label(is_loop, Some(ty));
        let (exit, body) = (format!("if {} {{ {}; }}", self.condition(0), self.jump()), self.statements(depth));
        let last = self.expression(ty, 0);
        if is_loop {
            format!(
                "{{ let mut turns = 0; x = {label}: loop {{ turns += 1; if turns > 3 {{ break {last}; }} {exit} {body} }}; }}"
            )
        } else {
            format!("x = {label}: {{ {exit} {body} {last} }};")
        }
    }
}
