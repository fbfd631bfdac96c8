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

    pub(crate) fn root(&self) -> InnerSieve<'_> {
        InnerSieve { rules: &self.rules, rule: self.root }
    }

    /// Whether it has a rule for every part of its schema.
    pub(crate) fn is_complete(&self) -> bool {
        self.is_complete
    }
}

/// A sieve for the value at one position of a larger one.
#[derive(Clone, Copy)]
pub(crate) struct InnerSieve<'s> {
    rules: &'s [Rule],
    rule: RuleId,
}

impl InnerSieve<'_> {
    pub(crate) fn field(self, name: &str) -> Option<Self> {
        let [object] = self.rules[self.rule.0].objects.as_slice() else { return None };
        let named = object.position(name.as_bytes()).map(|index| object.fields[index].rule);
        let rule = named.or(object.others)?;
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
    tag: Option<TagRule>,
    /// In the order in which they are published, which puts those that must be there first.
    fields: Vec<FieldRule>,
    required: usize,
    /// For the values of keys that no field names.
    others: Option<RuleId>,
}

impl ObjectRule {
    /// One bit of a `u128` stands for each, and one is to spare.
    const MAX_FIELDS: usize = 127;

    fn position(&self, name: &[u8]) -> Option<usize> {
        self.fields.iter().position(|field| field.name() == name)
    }
}

struct TagRule {
    key: String,
    text: String,
}

struct FieldRule {
    /// As compact JSON has it: `"name":`.
    key: Box<[u8]>,
    /// The first bytes of `key` and a mask for them, which compare without a call.
    head: u128,
    head_mask: u128,
    rule: RuleId,
}

impl FieldRule {
    fn new(name: &str, rule: RuleId) -> Self {
        let key: Box<[u8]> = [b"\"", name.as_bytes(), b"\":"].concat().into();
        let head = key.iter().take(size_of::<u128>());
        let (head, head_mask) = head
            .rfold((0, 0), |(head, mask), byte| (head << 8 | u128::from(*byte), mask << 8 | 0xff));
        Self { key, head, head_mask, rule }
    }

    #[inline(always)]
    fn name(&self) -> &[u8] {
        &self.key[1..self.key.len() - 2]
    }

    #[inline(always)]
    fn begins(&self, text: &[u8]) -> bool {
        match text.first_chunk() {
            Some(head) if u128::from_le_bytes(*head) & self.head_mask != self.head => false,
            Some(head) if self.key.len() <= head.len() => true,
            _ => text.starts_with(&self.key),
        }
    }
}
