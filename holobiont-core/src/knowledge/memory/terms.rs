//! A text as memory indexes it.

use alloc::vec::Vec;

use crate::{
    knowledge::words::{Word, words},
    text::{Class, join},
};

/// What a term says about a topic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// A word or number of content.
    Word,
    /// Two glyphs in a row, or one that stands alone.
    Glyphs,
    /// One glyph of content among others.
    Glyph,
    /// Grammar.
    Common,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Term {
    pub hash: u64,
    pub role: Role,
}

impl Term {
    pub fn is_topical(&self) -> bool {
        matches!(self.role, Role::Word | Role::Glyphs)
    }

    pub fn code(&self) -> Code {
        Code(self.hash as u32 & !1 | u32::from(self.role != Role::Common))
    }
}

/// A term in four bytes, which is enough to tell it from the others of one record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Code(u32);

impl Code {
    pub fn is_content(self) -> bool {
        self.0 & 1 == 1
    }

    /// The same whether or not the term was taken as content.
    pub fn identity(self) -> u32 {
        self.0 >> 1
    }
}

/// The terms of a folded text, in order. `is_common` may add to the words that count as grammar.
pub(super) fn terms(folded: &str, is_common: impl Fn(&Word) -> bool) -> Vec<Term> {
    let (mut terms, mut words) = (Vec::with_capacity(folded.len() / 4), words(folded).peekable());
    while let Some(word) = words.next() {
        let next = words.peek().filter(|next| next.continues);
        let role = match word.class {
            _ if word.common || is_common(&word) => Role::Common,
            Class::Glyph if word.continues || next.is_some() => Role::Glyph,
            Class::Glyph => Role::Glyphs,
            _ => Role::Word,
        };
        terms.push(Term { hash: word.stem, role });
        terms.extend(next.map(|next| Term {
            hash: join(word.stem, next.stem),
            role: if word.common && next.common { Role::Common } else { Role::Glyphs },
        }));
    }
    terms
}
