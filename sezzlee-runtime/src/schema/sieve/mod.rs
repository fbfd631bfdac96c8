//! Passing the usual value in one reading of its text, without an index.
//!
//! A sieve only ever says yes. What it passes is valid JSON that the validator accepts, and in which
//! coercion would change nothing. Of anything else it says nothing, be the value wrong or only its
//! schema unusual, and the parser, coercion and the validator then judge it.

mod compile;
mod scalars;
mod scan;
#[cfg(test)]
mod tests;

use self::scalars::{NumberRule, TextRule};
use crate::limits::Effort;

pub(crate) struct Sieve {
    /// They refer to each other by index, because types can be recursive.
    rules: Vec<Rule>,
    root: RuleId,
    is_complete: bool,
}

/// What was seen in a text that passed.
#[derive(Clone, Copy)]
pub(crate) struct Passed {
    /// Whether it has no white space between its tokens.
    pub(crate) is_compact: bool,
    /// Whether it has an integer of more than 15 digits, which a float may not hold.
    pub(crate) has_long_integer: bool,
}

impl Sieve {
    /// Its patterns get a small effort of their own, so that a value that does not pass still has
    /// all of the caller's for the full check.
    pub(crate) fn passes(&self, text: &str, max_depth: usize) -> Option<Passed> {
        self.root().passes(text, max_depth, &Effort::inline())
    }

    pub(crate) fn root(&self) -> Part<'_> {
        Part { rules: &self.rules, rule: self.root }
    }

    /// Whether it has a rule for every part of its schema.
    pub(crate) fn is_complete(&self) -> bool {
        self.is_complete
    }
}

/// A sieve for the value at one position of a larger one.
#[derive(Clone, Copy)]
pub(crate) struct Part<'s> {
    rules: &'s [Rule],
    rule: RuleId,
}

impl Part<'_> {
    pub(crate) fn field(self, name: &str) -> Option<Self> {
        let [object] = self.rules[self.rule.0].objects.as_slice() else { return None };
        let is_it = |field: &&FieldRule| field.key.strip_suffix(b"\"") == Some(name.as_bytes());
        let rule = object.fields.iter().find(is_it).map(|field| field.rule).or(object.others)?;
        Some(Self { rule, ..self })
    }

    pub(crate) fn item(self, index: usize) -> Option<Self> {
        Some(Self { rule: self.rules[self.rule.0].array.as_ref()?.item(index), ..self })
    }
}

#[derive(Clone, Copy)]
struct RuleId(usize);

/// What passes at one position, by the kind of value. The default passes nothing.
#[derive(Default)]
struct Rule {
    null: bool,
    boolean: bool,
    number: Option<NumberRule>,
    text: Option<TextRule>,
    array: Option<ArrayRule>,
    /// Several only for the variants of a tagged union.
    objects: Vec<ObjectRule>,
}

struct ArrayRule {
    prefix: Vec<RuleId>,
    items: RuleId,
    count: std::ops::RangeInclusive<usize>,
}

impl ArrayRule {
    #[inline]
    fn item(&self, index: usize) -> RuleId {
        self.prefix.get(index).copied().unwrap_or(self.items)
    }
}

struct ObjectRule {
    /// For a variant.
    tag: Option<Tag>,
    fields: Vec<FieldRule>,
    /// The bits of the fields that must be there.
    required: u128,
    /// For the values of keys that no field names.
    others: Option<RuleId>,
}

struct Tag {
    key: String,
    text: String,
}

struct FieldRule {
    /// Its name and the closing quote, as they are written.
    key: Box<[u8]>,
    /// The first bytes of `key` and a mask for them, which compare without a call.
    head: u128,
    head_mask: u128,
    bit: u128,
    rule: RuleId,
}
