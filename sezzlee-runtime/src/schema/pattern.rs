//! Regular expressions: whose meaning they have, what matching may cost, and who can be shown one.

use std::{borrow::Cow, sync::OnceLock};

use fancy_regex::{Regex, RegexBuilder};
use regex_syntax::ast::{
    self, AssertionKind, Ast, ClassPerl, ClassPerlKind, ClassSet, ClassSetItem, GroupKind,
    HexLiteralKind, Literal, LiteralKind, SpecialLiteralKind,
};

use super::Dialect;
use crate::limits::Effort;

/// With lookaround or a back-reference, each step back may read the text again. So the longer the
/// text, the fewer steps back it gets: at most this many bytes, and then this many steps.
const STEPS_BACK: [(usize, usize); 3] = [(1024, 20_000), (64 * 1024, 256), (usize::MAX, 16)];

/// The effort of matching one byte where no automaton can be cached.
const EFFORT_PER_BYTE: usize = 32;

/// The validator's keyword for a pattern of this dialect.
pub(super) fn keyword(dialect: Dialect) -> &'static str {
    match dialect {
        Dialect::JsonSchema => "pattern",
        Dialect::Rust => "rustPattern",
    }
}

fn in_rust_syntax(written: &str, dialect: Dialect) -> Option<Cow<'_, str>> {
    match dialect {
        Dialect::JsonSchema => jsonschema_regex::to_rust_regex(written).ok(),
        Dialect::Rust => Some(written.into()),
    }
}

pub(super) fn compiles(written: &str, dialect: Dialect) -> bool {
    // Compiling takes longer than all the rest of loading a member, so a small pattern is only parsed.
    let is_small = || {
        let mut scan = PatternScan { dialect, is_portable: true };
        parse(written).is_some_and(|ast| scan.size(&ast) <= 1000) && scan.is_portable
    };
    is_small() || Matcher::new(written, dialect).is_some()
}

/// Whether JavaScript, and the engines of model providers, read it as it is meant. Digits and
/// white space outside ASCII are let pass, since the published pattern then only admits less.
pub(super) fn is_portable(written: &str, dialect: Dialect) -> bool {
    let mut scan = PatternScan { dialect, is_portable: true };
    parse(written).map(|ast| scan.size(&ast)).is_some() && scan.is_portable
}

/// Whether it may need more than one pass over a text.
pub(super) fn may_step_back(written: &str) -> bool {
    parse(written).is_none()
}

/// A class of all Unicode, or a long count, can take tens of milliseconds to compile.
pub(crate) fn may_compile_slowly(written: &str, dialect: Dialect) -> bool {
    let has = |classes: &[&str]| classes.iter().any(|class| written.contains(class));
    let mut counts = written.split('{').skip(1).filter_map(|rest| rest.split_once('}'));
    written.len() > 200
        || has(&[r"\p", r"\P", "(?i"])
        || dialect == Dialect::Rust && has(&[r"\w", r"\W", r"\d", r"\D", r"\b"])
        || counts.clone().count() > 4
        || counts.any(|(count, _)| count.split(',').any(|bound| bound.len() > 2))
}

/// What the description says of a pattern that is not published.
pub(super) fn in_words(written: &str) -> String {
    format!("Must match the regular expression {written}")
}

/// Gives `None` for lookaround and back-references, too.
fn parse(written: &str) -> Option<Ast> {
    ast::parse::Parser::new().parse(written).ok()
}

/// A walk over a pattern that notes anything that JavaScript reads otherwise, or refuses.
struct PatternScan {
    dialect: Dialect,
    is_portable: bool,
}

impl PatternScan {
    /// Roughly how many states it compiles to.
    fn size(&mut self, ast: &Ast) -> u64 {
        self.is_portable &= match ast {
            Ast::Concat(concat) => return self.size_of_all(&concat.asts),
            Ast::Alternation(alternation) => return self.size_of_all(&alternation.asts),
            Ast::Repetition(repetition) => {
                use ast::{RepetitionKind::Range, RepetitionRange::*};
                let count = match repetition.op.kind {
                    Range(Exactly(count) | AtLeast(count) | Bounded(_, count)) => count.max(1),
                    _ => 1,
                };
                self.is_portable &=
                    !matches!(*repetition.ast, Ast::Repetition(_) | Ast::Assertion(_));
                return self.size(&repetition.ast).saturating_mul(count.into());
            }
            Ast::Group(group) => {
                self.is_portable &= match &group.kind {
                    GroupKind::CaptureIndex(_) => true,
                    GroupKind::NonCapturing(flags) => flags.items.is_empty(),
                    GroupKind::CaptureName { .. } => false,
                };
                return self.size(&group.ast);
            }
            Ast::Empty(_) | Ast::Dot(_) => true,
            Ast::Flags(_) | Ast::ClassUnicode(_) => false,
            Ast::Literal(literal) => is_portable_literal(literal, false),
            Ast::ClassPerl(class) => self.is_portable_perl(class),
            Ast::ClassBracketed(class) => {
                matches!(&class.kind, ClassSet::Item(item) if self.is_portable_item(item))
            }
            Ast::Assertion(assertion) => match assertion.kind {
                AssertionKind::StartLine | AssertionKind::EndLine => true,
                AssertionKind::WordBoundary | AssertionKind::NotWordBoundary => {
                    self.dialect == Dialect::JsonSchema
                }
                _ => false,
            },
        };
        // Rust's `\d` holds the digits of every script.
        if matches!(ast, Ast::Literal(_)) || self.dialect == Dialect::JsonSchema { 1 } else { 8 }
    }

    fn size_of_all(&mut self, asts: &[Ast]) -> u64 {
        asts.iter().fold(0, |sum, ast| sum.saturating_add(self.size(ast)))
    }

    /// Rust's `\w` holds the letters of every script, and JavaScript's only those of ASCII.
    fn is_portable_perl(&self, class: &ClassPerl) -> bool {
        self.dialect == Dialect::JsonSchema || class.kind != ClassPerlKind::Word
    }

    fn is_portable_item(&self, item: &ClassSetItem) -> bool {
        match item {
            ClassSetItem::Literal(literal) => is_portable_literal(literal, true),
            ClassSetItem::Range(range) => {
                is_portable_literal(&range.start, true) && is_portable_literal(&range.end, true)
            }
            ClassSetItem::Perl(class) => self.is_portable_perl(class),
            ClassSetItem::Union(union) => {
                union.items.iter().all(|item| self.is_portable_item(item))
            }
            _ => false,
        }
    }
}

/// Clients compile a pattern in JavaScript's Unicode mode, which refuses a needless escape.
fn is_portable_literal(literal: &Literal, is_in_class: bool) -> bool {
    match &literal.kind {
        LiteralKind::Verbatim if is_in_class => literal.c != ']',
        LiteralKind::Verbatim => !matches!(literal.c, ']' | '}'),
        LiteralKind::Meta | LiteralKind::Superfluous => {
            r"^$\.*+?()[]{}|/".contains(literal.c) || is_in_class && literal.c == '-'
        }
        LiteralKind::HexFixed(kind) => *kind != HexLiteralKind::UnicodeLong,
        LiteralKind::Special(kind) => {
            !matches!(kind, SpecialLiteralKind::Bell | SpecialLiteralKind::Space)
        }
        LiteralKind::Octal | LiteralKind::HexBrace(_) => false,
    }
}

/// A compiled pattern.
pub(super) struct Matcher {
    source: String,
    may_step_back: bool,
    /// One for each row of [`STEPS_BACK`], compiled when a text first needs it.
    compiled: [OnceLock<Option<Regex>>; STEPS_BACK.len()],
}

/// Matching would take more than a text of this length is granted.
pub(super) struct TooCostly;

impl Matcher {
    pub(super) fn new(written: &str, dialect: Dialect) -> Option<Self> {
        let source = in_rust_syntax(written, dialect)?.into_owned();
        let matcher =
            Self { may_step_back: may_step_back(&source), source, compiled: Default::default() };
        matcher.regex(0)?;
        Some(matcher)
    }

    fn regex(&self, row: usize) -> Option<&Regex> {
        let compile =
            || RegexBuilder::new(&self.source).backtrack_limit(STEPS_BACK[row].1).build().ok();
        self.compiled[row].get_or_init(compile).as_ref()
    }

    pub(super) fn is_match(&self, text: &str, effort: &Effort) -> Result<bool, TooCostly> {
        let mut row = 0;
        let mut cost = text.len() * EFFORT_PER_BYTE;
        if self.may_step_back {
            row = STEPS_BACK.iter().take_while(|(most_bytes, _)| text.len() > *most_bytes).count();
            // An automaton reads about this many bytes in the time of one step.
            const BYTES_PER_STEP: usize = 8;
            cost += text.len() * STEPS_BACK[row].1.min(text.len()) / BYTES_PER_STEP;
        }
        if !effort.spend(cost) {
            return Err(TooCostly);
        }
        self.regex(row).ok_or(TooCostly)?.is_match(text).map_err(|_| TooCostly)
    }
}

#[cfg(test)]
mod tests {
    use super::{Dialect, is_portable};

    #[test]
    fn a_pattern_is_portable_only_where_javascript_reads_it_alike() {
        for agreed in
            [r"^[A-Z]{3}-\d+$", r"^(?:a|b)\.c?$", r"^[a-z0-9_\-]+$", r"^https?:\/\/", "^ü.$"]
        {
            assert!(is_portable(agreed, Dialect::Rust), "{agreed}");
        }
        let others = [
            r"^\w+$",
            "^[[:alpha:]]+$",
            "(?i)a",
            r"\Aa\z",
            "(?P<n>a)",
            r"a\_",
            r"a\-b",
            "(?=a)",
            r"\p{L}",
            "a]",
        ];
        for other in others {
            assert!(!is_portable(other, Dialect::Rust), "{other}");
        }
        assert!(is_portable(r"^\w+\b$", Dialect::JsonSchema));
    }
}
