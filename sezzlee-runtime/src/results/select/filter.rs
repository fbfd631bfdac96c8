//! `where` and `find`: which items are kept.

use std::collections::HashMap;

use jsonschema::JsonType;

use crate::json::{Child, Json, ParseError, Parsed, SERDE_NESTING};

#[derive(Default)]
pub(super) struct Filter {
    conditions: Vec<(String, Operand)>,
    find: String,
}

/// A value to compare with, read once.
enum Operand {
    Null,
    /// Models write `"5"` for `5` and the reverse, so a scalar is known by its text.
    Scalar {
        text: String,
        number: Option<Decimal>,
    },
    Array(Vec<Operand>),
    Object(HashMap<String, Operand>),
}

impl Filter {
    pub(super) fn new<'a>(
        conditions: impl Iterator<Item = (&'a str, &'a str)>,
        find: &str,
    ) -> Result<Self, ParseError> {
        let mut filter = Self { conditions: Vec::new(), find: find.to_owned() };
        for (path, json) in conditions {
            let wanted = Operand::of(Parsed::new(json, SERDE_NESTING)?.root());
            filter.conditions.push((path.to_owned(), wanted));
        }
        Ok(filter)
    }

    /// How many times it may read an item.
    pub(super) fn readings(&self) -> usize {
        self.conditions.len() + usize::from(!self.find.is_empty())
    }

    pub(super) fn keeps(&self, Child { key, value }: Child<'_>) -> bool {
        let meets = |(path, wanted): &(String, Operand)| {
            // A field that is left out says the same as `null`.
            is_at(value, path, wanted).unwrap_or(matches!(wanted, Operand::Null))
        };
        self.conditions.iter().all(meets)
            && (self.find.is_empty() || key.into_iter().chain([value]).any(|part| self.is_in(part)))
    }

    /// The names of fields do not count: every item has them.
    fn is_in(&self, value: Json<'_>) -> bool {
        match value.as_scalar_text() {
            Some(text) => text.len() >= self.find.len() && text.contains(&self.find),
            None => value.children().any(|child| self.is_in(child.value)),
        }
    }
}

/// Whether any value at `path` is the wanted one; `None` if nothing is there.
fn is_at(value: Json<'_>, path: &str, wanted: &Operand) -> Option<bool> {
    let in_child = |child: Child<'_>| {
        let Some(key) = child.key else { return is_at(child.value, path, wanted) };
        match path.strip_prefix(&*key.as_text()?)? {
            "" => Some(
                wanted.equals(child.value) || child.value.items().any(|item| wanted.equals(item)),
            ),
            rest => is_at(child.value, rest.strip_prefix('.')?, wanted),
        }
    };
    value.children().filter_map(in_child).max()
}

impl Operand {
    fn of(value: Json<'_>) -> Self {
        if let Some(text) = value.as_scalar_text() {
            return Self::Scalar { number: Decimal::parse(&text), text: text.into_owned() };
        }
        match value.kind() {
            JsonType::Array => Self::Array(value.items().map(Self::of).collect()),
            JsonType::Object => Self::Object(
                value.entries().map(|entry| (entry.name().into(), Self::of(entry.value))).collect(),
            ),
            _ => Self::Null,
        }
    }

    fn equals(&self, value: Json<'_>) -> bool {
        match (self, value.kind()) {
            (Self::Null, kind) => kind == JsonType::Null,
            (Self::Scalar { number: Some(number), .. }, JsonType::Number) => {
                Decimal::parse(value.written()).as_ref() == Some(number)
            }
            (Self::Scalar { text, .. }, _) => {
                value.as_scalar_text().is_some_and(|own| own == *text)
            }
            (Self::Array(items), JsonType::Array) => {
                value.items().count() == items.len()
                    && items.iter().zip(value.items()).all(|(wanted, item)| wanted.equals(item))
            }
            (Self::Object(fields), JsonType::Object) => {
                value.entries().count() == fields.len()
                    && value.entries().all(|entry| {
                        fields.get(&*entry.name()).is_some_and(|wanted| wanted.equals(entry.value))
                    })
            }
            _ => false,
        }
    }
}

/// A number without rounding, such that `1.50` equals `15e-1`.
#[derive(Default, PartialEq, Eq)]
struct Decimal {
    is_negative: bool,
    /// Without zeros at either end.
    digits: String,
    exponent: i64,
}

impl Decimal {
    fn parse(text: &str) -> Option<Self> {
        let unsigned = text.strip_prefix('-').unwrap_or(text);
        let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let all = [whole, fraction].concat();
        if whole.is_empty() || !all.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let trailing_zeros = all.len() - all.trim_end_matches('0').len();
        let shift = trailing_zeros as i64 - fraction.len() as i64;
        let exponent = exponent.parse::<i64>().ok()?.checked_add(shift)?;
        Some(match all.trim_matches('0') {
            "" => Self::default(),
            digits => Self { is_negative: unsigned != text, digits: digits.into(), exponent },
        })
    }
}
