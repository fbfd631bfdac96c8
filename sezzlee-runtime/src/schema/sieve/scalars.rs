//! The rules for numbers and strings. Each is `None` for a schema that asks anything else.

use std::ops::RangeInclusive;

use jsonschema::JsonType;
use serde_json::Value;

use crate::{
    limits::Effort,
    schema::{
        Bound, Node, format,
        pattern::{self, Matcher},
    },
};

/// 2^53. Below it, two numbers that are equal as floats are equal for the validator too.
const EXACT: f64 = 9_007_199_254_740_992.0;

pub(super) struct NumberRule {
    pub(super) is_integer: bool,
    /// Whether any number passes.
    pub(super) is_free: bool,
    /// What a number must lie strictly between.
    above: f64,
    below: f64,
}

impl NumberRule {
    pub(super) fn of(node: &Node) -> Option<Self> {
        if node.values.is_some() {
            return None;
        }
        let (mut above, mut below) = (f64::NEG_INFINITY, f64::INFINITY);
        for (bound, number) in &node.bounds {
            let limit = number.as_f64()?;
            let is_exact = limit.abs() < EXACT;
            match bound {
                Bound::Minimum if is_exact => above = above.max(limit.next_down()),
                Bound::Maximum if is_exact => below = below.min(limit.next_up()),
                Bound::Minimum | Bound::ExclusiveMinimum => above = above.max(limit),
                Bound::Maximum | Bound::ExclusiveMaximum => below = below.min(limit),
                Bound::MultipleOf => return None,
                _ => {}
            }
        }
        let is_integer = !node.types().contains(JsonType::Number);
        let is_free = !is_integer && above.is_infinite() && below.is_infinite();
        Some(Self { is_integer, is_free, above, below })
    }

    /// Rounding keeps the order of numbers, so what is strictly inside as a float is truly inside.
    #[inline]
    pub(super) fn passes(&self, rounded: f64) -> bool {
        self.above < rounded && rounded < self.below
    }
}

pub(super) enum TextRule {
    Any,
    /// Sorted.
    Listed(Vec<String>),
    Checked(Box<TextChecks>),
}

pub(super) struct TextChecks {
    length: RangeInclusive<usize>,
    format: Option<format::Check>,
    pattern: Option<Matcher>,
}

impl TextRule {
    pub(super) fn of(node: &Node) -> Option<Self> {
        let mut length = range(node, Bound::MinLength, Bound::MaxLength)?;
        let format = node.format.as_deref();
        // Coercion takes the empty text for an argument that was left out.
        if format.and_then(format::find).is_some() {
            length = 1.max(*length.start())..=*length.end();
        }
        let format = match format.and_then(|name| format::to_check(name, node.dialect)) {
            Some(name) => Some(format::Check::named(name)?),
            None => None,
        };
        let is_free = length == (0..=usize::MAX) && format.is_none() && node.pattern.is_none();
        match &node.values {
            None if is_free => return Some(Self::Any),
            None => {}
            Some(values) => return is_free.then(|| Self::listed(values)),
        }
        let pattern = match node.pattern.as_deref() {
            Some(written) if pattern::may_compile_slowly(written, node.dialect) => return None,
            Some(written) => Some(Matcher::new(written, node.dialect)?),
            None => None,
        };
        Some(Self::Checked(Box::new(TextChecks { length, format, pattern })))
    }

    fn listed(values: &[Value]) -> Self {
        let mut texts: Vec<_> = values.iter().filter_map(Value::as_str).map(Into::into).collect();
        texts.sort_unstable();
        Self::Listed(texts)
    }

    /// For a value that may follow either rule. There is none if a text might follow both.
    pub(super) fn or(self, other: Self) -> Option<Self> {
        let (Self::Listed(mut texts), Self::Listed(more)) = (self, other) else { return None };
        texts.extend(more);
        texts.sort();
        texts.is_sorted_by(|left, right| left < right).then_some(Self::Listed(texts))
    }

    pub(super) fn passes(&self, text: &str, effort: &Effort) -> bool {
        match self {
            Self::Any => true,
            Self::Listed(texts) => texts.binary_search_by(|own| own.as_str().cmp(text)).is_ok(),
            Self::Checked(checks) => {
                let matches = |pattern: &Matcher| pattern.is_match(text, effort).unwrap_or(false);
                checks.length.contains(&text.chars().count())
                    && checks.format.as_ref().is_none_or(|format| format.passes(text, effort))
                    && checks.pattern.as_ref().is_none_or(matches)
            }
        }
    }
}

/// The counts that two bounds allow.
pub(super) fn range(node: &Node, least: Bound, most: Bound) -> Option<RangeInclusive<usize>> {
    let (mut start, mut end) = (0, usize::MAX);
    for (bound, number) in &node.bounds {
        let count = || usize::try_from(number.as_u64()?).ok();
        if *bound == least {
            start = start.max(count()?);
        } else if *bound == most {
            end = end.min(count()?);
        }
    }
    Some(start..=end)
}
