//! The generator's state: its random numbers, and the variables and labels that are in scope.

use crate::operations::Operation;
use crate::types::{Scalar, Type};
use fastrand::Rng;

/// Few, so that they shadow each other. Each means something in C++, in CUDA or to the emitter.
const NAMES: [&str; 16] = [
    "int",
    "double",
    "class",
    "auto",
    "new",
    "this",
    "template",
    "goto",
    "threadIdx",
    "i32",
    "dv",
    "cx",
    "t",
    "t_1",
    "at",
    "r#if",
];

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    /// `None` hides the name, while it is borrowed or has no value yet.
    pub ty: Option<Type>,
    pub mutable: bool,
}

/// Something that `break` can leave.
#[derive(Clone)]
pub struct Target {
    pub label: String,
    pub is_loop: bool,
    pub value: Option<Type>,
}

pub struct Generator<'a> {
    pub random: Rng,
    pub operations: &'a [Operation],
    pub variables: Vec<Variable>,
    pub targets: Vec<Target>,
    /// The type that the case is mostly about, so that its variables meet each other.
    pub theme: Scalar,
}

impl<'a> Generator<'a> {
    pub fn new(seed: u64, operations: &'a [Operation]) -> Self {
        Self {
            random: Rng::with_seed(seed),
            operations,
            variables: Vec::new(),
            targets: Vec::new(),
            theme: Scalar::I32,
        }
    }

    pub fn one_in(&mut self, count: u8) -> bool {
        self.random.u8(..count) == 0
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.random.usize(..items.len())].clone()
    }

    pub fn scalar(&mut self) -> Scalar {
        if self.one_in(3) { self.pick(&Scalar::ALL) } else { self.theme }
    }

    pub fn integer_type(&mut self) -> Scalar {
        Some(self.scalar()).filter(|scalar| scalar.is_integer()).unwrap_or_else(|| self.pick(&Scalar::INTEGERS))
    }

    pub fn any_type(&mut self) -> Type {
        match self.random.u8(..8) {
            0 | 1 => Type::Array(self.scalar()),
            2 => Type::Pair(self.scalar(), self.scalar()),
            3 => Type::Optional(self.scalar()),
            _ => self.scalar().into(),
        }
    }

    /// A name that none of the variables from `since` on has.
    pub fn name(&mut self, since: usize) -> String {
        let is_free = |name: &&str| self.variables[since..].iter().all(|variable| variable.name != *name);
        let free = Vec::from_iter(NAMES.into_iter().filter(is_free));
        self.pick(&free).into()
    }

    /// The name may shadow any other.
    pub fn declare(&mut self, ty: Type, mutable: bool) -> String {
        let name = self.name(self.variables.len());
        self.bind(&name, Some(ty), mutable);
        name
    }

    pub fn bind(&mut self, name: &str, ty: Option<Type>, mutable: bool) {
        self.variables.push(Variable { name: name.into(), ty, mutable });
    }

    /// The name and type of each variable that can be used here.
    pub fn visible(&self, must_be_mutable: bool) -> Vec<(String, Type)> {
        let is_shadowed = |at: usize| self.variables[at + 1..].iter().any(|it| it.name == self.variables[at].name);
        let usable =
            self.variables.iter().enumerate().filter(|(at, it)| !is_shadowed(*at) && it.mutable >= must_be_mutable);
        usable.filter_map(|(_, variable)| Some((variable.name.clone(), variable.ty?))).collect()
    }

    /// Forgets what `inside` declares.
    pub fn scoped<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> T {
        let (variables, targets) = (self.variables.clone(), self.targets.clone());
        let result = inside(self);
        (self.variables, self.targets) = (variables, targets);
        result
    }

    /// Keeps `inside` from assigning to the variables around it.
    pub fn frozen<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> T {
        self.scoped(|this| {
            this.variables.iter_mut().for_each(|variable| variable.mutable = false);
            inside(this)
        })
    }

    /// Opens a loop or a labelled block, until the scope ends.
    pub fn label(&mut self, is_loop: bool, value: Option<Type>) -> String {
        let label = format!("'l{}", self.targets.len());
        self.targets.push(Target { label: label.clone(), is_loop, value });
        label
    }
}
