//! String formats: how strictly each is checked, and how it is published.

use std::{
    net::{IpAddr, Ipv4Addr, Ipv6Addr},
    sync::OnceLock,
};

use super::{Dialect, Document, Node, Validator};
use crate::{
    json::{Parsed, quoted},
    limits::Effort,
};

pub(super) struct Format {
    pub(super) name: &'static str,
    pub(super) example: &'static str,
    /// Whether every model provider takes it in a schema.
    pub(super) is_portable: bool,
    /// Stands in for JSON Schema's own check, which refuses much that Rust's types read.
    lenient: Option<Lenient>,
}

struct Lenient {
    /// What the validator calls it. Under the format's own name, it holds for members too.
    name: &'static str,
    accepts: fn(&str) -> bool,
}

const fn format(name: &'static str, example: &'static str, is_portable: bool) -> Format {
    Format { name, example, is_portable, lenient: None }
}

impl Format {
    const fn checked_as(self, name: &'static str, accepts: fn(&str) -> bool) -> Self {
        Self { lenient: Some(Lenient { name, accepts }), ..self }
    }
}

/// The formats of which none admits the empty text.
const FORMATS: [Format; 17] = [
    format("date-time", "2024-05-17T09:30:00Z", true)
        .checked_as("rust-date-time", is_date_and_time),
    format("date", "2024-05-17", true).checked_as("rust-date", is_date),
    format("time", "09:30:00Z", true).checked_as("rust-time", has_digit),
    format("duration", "PT1H30M", true).checked_as("duration", has_digit),
    format("email", "name@example.com", true).checked_as("email", is_email),
    format("hostname", "example.com", true),
    format("ipv4", "192.0.2.1", true).checked_as("ipv4", |text| text.parse::<Ipv4Addr>().is_ok()),
    format("ipv6", "2001:db8::1", true).checked_as("ipv6", |text| text.parse::<Ipv6Addr>().is_ok()),
    format("uuid", "3f2b8c1e-7a4d-4e9b-9c55-0d6f1a2b3c4d", true)
        .checked_as("uuid", |text| uuid::Uuid::parse_str(text).is_ok()),
    format("ip", "192.0.2.1", false).checked_as("ip", |text| text.parse::<IpAddr>().is_ok()),
    format("uri", "https://example.com/path", false).checked_as("uri", |text| text.contains(':')),
    format("iri", "https://example.com/path", false).checked_as("iri", |text| text.contains(':')),
    format("url", "https://example.com/path", false),
    format("idn-email", "name@example.com", false).checked_as("idn-email", is_email),
    format("idn-hostname", "example.com", false),
    format("partial-date-time", "2024-05-17T09:30:00", false)
        .checked_as("partial-date-time", is_date),
    format("partial-time", "09:30:00", false).checked_as("partial-time", has_digit),
];

pub(super) fn find(name: &str) -> Option<&'static Format> {
    FORMATS.iter().find(|format| format.name == name)
}

/// The name under which the validator checks a format. A Rust type is left to judge one that has
/// no lenient check.
pub(super) fn to_check(name: &str, dialect: Dialect) -> Option<&str> {
    match dialect {
        Dialect::JsonSchema => Some(name),
        Dialect::Rust => Some(find(name)?.lenient.as_ref()?.name),
    }
}

pub(super) fn lenient_checks() -> impl Iterator<Item = (&'static str, fn(&str) -> bool)> {
    FORMATS
        .iter()
        .filter_map(|format| format.lenient.as_ref())
        .map(|check| (check.name, check.accepts))
}

/// The validator's check of one format, on its own.
pub(super) enum Check {
    Lenient(fn(&str) -> bool),
    Strict(&'static Validator),
}

impl Check {
    /// `name` is one that [`to_check`] gave.
    pub(super) fn named(name: &str) -> Option<Self> {
        static STRICT: [OnceLock<Option<Validator>>; FORMATS.len()] =
            [const { OnceLock::new() }; FORMATS.len()];

        if let Some((_, accepts)) = lenient_checks().find(|(own, _)| *own == name) {
            return Some(Self::Lenient(accepts));
        }
        let index = FORMATS.iter().position(|format| format.name == name)?;
        let node = || Node { format: Some(name.into()), ..Node::default() };
        let compile = || Validator::compile(&Document::of(node())).ok();
        STRICT[index].get_or_init(compile).as_ref().map(Self::Strict)
    }

    pub(super) fn passes(&self, text: &str, effort: &Effort) -> bool {
        match self {
            Self::Lenient(accepts) => accepts(text),
            Self::Strict(validator) => Parsed::new(&quoted(text), 0)
                .is_ok_and(|parsed| validator.accepts(parsed.root(), effort)),
        }
    }
}

/// What the description says of a format that is not published.
pub(super) fn in_words(name: &str) -> String {
    match find(name) {
        Some(format) => format!("Format: {name}, such as {}", format.example),
        None => format!("Format: {name}"),
    }
}

fn has_digit(text: &str) -> bool {
    text.contains(|letter: char| letter.is_ascii_digit())
}

fn is_email(text: &str) -> bool {
    text.rsplit_once('@').is_some_and(|(name, host)| {
        !name.is_empty() && !host.is_empty() && !host.contains(char::is_whitespace)
    })
}

/// chrono and jiff both begin with the year, and differ in what may follow.
fn is_date(text: &str) -> bool {
    let unsigned = text.trim_start().trim_start_matches(['+', '-']);
    let mut numbers = unsigned.split(|letter: char| !letter.is_ascii_digit());
    let year = numbers.next().unwrap_or_default();
    let mut next_is_at_most = |most: u8| {
        let number =
            numbers.find(|digits| !digits.is_empty()).and_then(|digits| digits.parse().ok());
        number.is_some_and(|number| (1..=most).contains(&number))
    };
    // ISO 8601's basic form has no hyphens.
    year.len() >= 8
        || unsigned[year.len()..].trim_start().starts_with('-')
            && !year.is_empty()
            && next_is_at_most(12)
            && next_is_at_most(31)
}

fn is_date_and_time(text: &str) -> bool {
    is_date(text) && text.trim().contains(['T', 't', ' '])
}
