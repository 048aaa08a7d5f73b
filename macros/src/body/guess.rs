//! What a value is computed from, as far as its spelling shows. `compiler/src/analysis/trust.rs` says what that is for.

use proc_macro2::TokenStream;
use quote::ToTokens;
use std::ops::BitOr;

/// A bit for each parameter of the function, and four flags. The default is that of a capture or a constant.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Guess(u32);

impl Guess {
    /// The loop's index.
    pub const MOVES: Self = Self(1 << 31);
    /// Something that a launch cannot follow.
    pub const IRREGULAR: Self = Self(1 << 30);
    /// A cell of a view, which is irregular too. Only the macros tell the two apart.
    pub const DATA: Self = Self(3 << 29);

    /// Something that does not rise steadily with the loop's index, such as a remainder of it.
    pub const NONLINEAR: Self = Self(1 << 28);

    pub fn parameter(number: usize) -> Self {
        if number < 28 { Self(1 << number) } else { Self::IRREGULAR }
    }

    pub fn has(self, flag: Self) -> bool {
        self.0 & flag.0 == flag.0
    }

    /// Whether it is regular and linear, and comes from the loop's index or from a parameter.
    pub fn may_follow_the_index(self) -> bool {
        self != Self::default() && !self.has(Self::IRREGULAR) && !self.has(Self::NONLINEAR)
    }

    pub fn union(guesses: impl IntoIterator<Item = Self>) -> Self {
        guesses.into_iter().fold(Self::default(), BitOr::bitor)
    }
}

impl BitOr for Guess {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl ToTokens for Guess {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        self.0.to_tokens(tokens);
    }
}
