//! Reading a text beside the rules. Each function takes the position at which its value starts, and
//! gives the one after it, or `None` if the value does not pass.
//!
//! Only plain strings and decimals are read here. Escapes and exponents are left to the parser's
//! own reader, so that both agree on what JSON is.

use jiter::Jiter;

use super::{
    ArrayRule, FieldRule, ObjectRule, Part, Passed, Rule, RuleId,
    scalars::{NumberRule, TextRule},
};
use crate::limits::Effort;

/// A float holds every integer of this many digits.
const EXACT_DIGITS: usize = 15;

/// The parser has a limit of its own, far beyond this.
const MAX_NUMBER_BYTES: usize = 64;

impl Part<'_> {
    /// Takes time in proportion to the text. What may take more, such as a pattern, spends of `effort`.
    pub(crate) fn passes(self, text: &str, max_depth: usize, effort: &Effort) -> Option<Passed> {
        let mut scan = Scan {
            rules: self.rules,
            text,
            passed: Passed { is_compact: true, has_long_integer: false },
            other_keys: Vec::new(),
            unescaped: Vec::new(),
            effort,
        };
        let end = scan.value(self.rule, 0, max_depth)?;
        scan.token(end).is_none().then_some(scan.passed)
    }
}

struct Scan<'a> {
    rules: &'a [Rule],
    text: &'a str,
    passed: Passed,
    /// The keys that no field names, of each object that is being read.
    other_keys: Vec<&'a [u8]>,
    /// A buffer for the parser's reader.
    unescaped: Vec<u8>,
    effort: &'a Effort,
}

impl<'a> Scan<'a> {
    #[inline(always)]
    fn rest(&self, at: usize) -> &'a [u8] {
        self.text.as_bytes().get(at..).unwrap_or_default()
    }

    /// The first byte of the next token, and its position.
    #[inline(always)]
    fn token(&mut self, mut at: usize) -> Option<(u8, usize)> {
        loop {
            let byte = *self.text.as_bytes().get(at)?;
            if byte > b' ' || !matches!(byte, b' ' | b'\n' | b'\t' | b'\r') {
                return Some((byte, at));
            }
            self.passed.is_compact = false;
            at += 1;
        }
    }

    #[inline(always)]
    fn after(&mut self, punctuation: u8, at: usize) -> Option<usize> {
        let (byte, at) = self.token(at)?;
        (byte == punctuation).then_some(at + 1)
    }

    #[inline(always)]
    fn value(&mut self, rule: RuleId, at: usize, room: usize) -> Option<usize> {
        let rule = &self.rules[rule.0];
        let (first, at) = self.token(at)?;
        let word = |word: &[u8]| self.rest(at).starts_with(word).then_some(at + word.len());
        match first {
            b'"' => self.string(rule.text.as_ref()?, at),
            b'-' | b'0'..=b'9' => self.number(rule.number.as_ref()?, at),
            b'{' => self.object(&rule.objects, at, room.checked_sub(1)?),
            b'[' => self.array(rule.array.as_ref()?, at, room.checked_sub(1)?),
            b't' if rule.boolean => word(b"true"),
            b'f' if rule.boolean => word(b"false"),
            b'n' if rule.null => word(b"null"),
            _ => None,
        }
    }

    #[inline(always)]
    fn string(&mut self, rule: &TextRule, at: usize) -> Option<usize> {
        let Some(length) = plain_len(self.rest(at + 1)) else { return self.escaped(rule, at) };
        let end = at + 1 + length;
        let passes =
            matches!(rule, TextRule::Any) || rule.passes(self.text.get(at + 1..end)?, self.effort);
        passes.then_some(end + 1)
    }

    #[inline(never)]
    fn escaped(&mut self, rule: &TextRule, at: usize) -> Option<usize> {
        let mut reader = Jiter::with_tape(self.rest(at), std::mem::take(&mut self.unescaped));
        let passes = rule.passes(reader.next_str().ok()?, self.effort);
        let end = at + reader.current_index();
        self.unescaped = reader.into_tape();
        passes.then_some(end)
    }

    #[inline(always)]
    fn number(&mut self, rule: &NumberRule, at: usize) -> Option<usize> {
        let rest = self.rest(at);
        let (digits, whole) = leading_digits(rest);
        let is_short = digits == 1 || (2..=EXACT_DIGITS).contains(&digits) && rest[0] != b'0';
        match rest.get(digits) {
            _ if !is_short => self.other_number(rule, at),
            Some(b'e' | b'E') => self.other_number(rule, at),
            Some(b'.') => {
                let length = digits + 1 + leading_digits(&rest[digits + 1..]).0;
                let is_plain = (digits + 2..MAX_NUMBER_BYTES).contains(&length)
                    && !matches!(rest.get(length), Some(b'e' | b'E'));
                if is_plain && !rule.is_integer && !rule.is_bounded() {
                    return Some(at + length);
                }
                self.other_number(rule, at)
            }
            _ => rule.passes(whole as f64).then_some(at + digits),
        }
    }

    #[inline(never)]
    fn other_number(&mut self, rule: &NumberRule, at: usize) -> Option<usize> {
        let length = Jiter::new(self.rest(at)).next_number_bytes().ok()?.len();
        let written = self.text.get(at..at + length)?;
        let digits = written.trim_start_matches('-');
        let is_whole = digits.bytes().all(|byte| byte.is_ascii_digit());
        self.passed.has_long_integer |= is_whole && digits.len() > EXACT_DIGITS;
        // Coercion rewrites any other way of writing an integer.
        if rule.is_integer && (!is_whole || written == "-0") {
            return None;
        }
        (!rule.is_bounded() || rule.passes(written.parse().ok()?)).then_some(at + length)
    }

    fn array(&mut self, rule: &ArrayRule, at: usize, room: usize) -> Option<usize> {
        let (first, mut at) = self.token(at + 1)?;
        let (mut count, mut is_over) = (0, first == b']');
        at += usize::from(is_over);
        while !is_over {
            at = self.value(rule.item(count), at, room)?;
            (is_over, at) = self.comma_or(b']', at)?;
            count += 1;
        }
        rule.count.contains(&count).then_some(at)
    }

    /// Says whether it was `close` that came.
    #[inline(always)]
    fn comma_or(&mut self, close: u8, at: usize) -> Option<(bool, usize)> {
        let (byte, at) = self.token(at)?;
        (byte == b',' || byte == close).then_some((byte == close, at + 1))
    }

    fn object(&mut self, rules: &[ObjectRule], at: usize, room: usize) -> Option<usize> {
        let rule = match rules {
            [only] => only,
            variants => self.variant(variants, at)?,
        };
        let (first, mut at) = self.token(at + 1)?;
        let (mut seen, mut likely, mut is_over) = (0, 0, first == b'}');
        let outer_keys = self.other_keys.len();
        at += usize::from(is_over);
        while !is_over {
            at = self.after(b'"', at)?;
            let (key_len, of_value) = match find_field(&rule.fields, likely, self.rest(at)) {
                Some((index, field)) if seen & field.bit == 0 => {
                    (seen, likely) = (seen | field.bit, index + 1);
                    (field.key.len(), field.rule)
                }
                Some(_) => return None,
                None => (self.other_key(at)?, rule.others?),
            };
            at = self.after(b':', at + key_len)?;
            at = self.value(of_value, at, room)?;
            (is_over, at) = self.comma_or(b'}', at)?;
        }
        let are_distinct = self.other_keys.len() == outer_keys || self.are_distinct(outer_keys);
        (are_distinct && seen & rule.required == rule.required).then_some(at)
    }

    /// Looks ahead for the tag of the object that starts at `at`.
    #[inline(never)]
    fn variant<'r>(&self, variants: &'r [ObjectRule], at: usize) -> Option<&'r ObjectRule> {
        const BYTES_PER_STEP: usize = 8;

        let mut reader = Jiter::new(self.rest(at));
        let tag_key = &variants.first()?.tag.as_ref()?.key;
        let mut key = reader.known_object().ok()??;
        while key != tag_key {
            reader.next_skip().ok()?;
            key = reader.next_key().ok()??;
        }
        // In a recursive type, each level may read all that is inside it.
        if !self.effort.spend(reader.current_index() / BYTES_PER_STEP) {
            return None;
        }
        let text = reader.next_str().ok()?;
        variants.iter().find(|variant| variant.tag.as_ref().is_some_and(|tag| tag.text == text))
    }

    /// Gives its length with the closing quote. With an escape, it might spell a field's name.
    #[inline(never)]
    fn other_key(&mut self, at: usize) -> Option<usize> {
        let length = plain_len(self.rest(at))?;
        self.other_keys.push(&self.rest(at)[..length]);
        Some(length + 1)
    }

    /// Forgets the keys from `first` on, and says whether none of them came twice.
    #[inline(never)]
    fn are_distinct(&mut self, first: usize) -> bool {
        let keys = &mut self.other_keys[first..];
        keys.sort_unstable();
        let are_distinct = keys.is_sorted_by(|left, right| left != right);
        self.other_keys.truncate(first);
        are_distinct
    }
}

/// The field whose key `text` begins with. Keys mostly come in order, so `likely` is tried first.
#[inline(always)]
fn find_field<'r>(
    fields: &'r [FieldRule],
    likely: usize,
    text: &[u8],
) -> Option<(usize, &'r FieldRule)> {
    let head = head_of(text);
    let is_it = |field: &FieldRule| {
        head & field.head_mask == field.head
            && (field.key.len() <= size_of::<u128>() || text.starts_with(&field.key))
    };
    match fields.get(likely) {
        Some(field) if is_it(field) => Some((likely, field)),
        _ => fields.iter().enumerate().find(|(_, field)| is_it(field)),
    }
}

/// The first bytes as one number, with zeros for those that are missing.
#[inline(always)]
pub(super) fn head_of(bytes: &[u8]) -> u128 {
    match bytes.first_chunk() {
        Some(head) => u128::from_le_bytes(*head),
        None => bytes.iter().rfold(0, |head, byte| head << 8 | u128::from(*byte)),
    }
}

/// How many bytes stand before a quote, if none of them is a backslash or a control character.
#[inline(always)]
fn plain_len(bytes: &[u8]) -> Option<usize> {
    const ONES: u64 = u64::MAX / 0xff;
    // Sets the top bit of the first byte that is less than `limit`, and of none before it.
    let less_than = |word: u64, limit: u8| word.wrapping_sub(ONES * u64::from(limit)) & !word;

    let mut length = 0;
    while let Some(word) = bytes[length..].first_chunk() {
        let word = u64::from_le_bytes(*word);
        // This one bit makes a quote the first character after the control characters.
        let quote_or_control = less_than(word ^ (ONES * 0x02), 0x21);
        let backslash = less_than(word ^ (ONES * u64::from(b'\\')), 1);
        let stops = (quote_or_control | backslash) & (ONES * 0x80);
        if stops != 0 {
            length += stops.trailing_zeros() as usize / 8;
            return (bytes[length] == b'"').then_some(length);
        }
        length += 8;
    }
    length += bytes[length..].iter().position(|byte| matches!(byte, b'"' | b'\\' | ..b' '))?;
    (bytes[length] == b'"').then_some(length)
}

/// How many digits `bytes` begins with, and their value if they are few.
#[inline(always)]
fn leading_digits(bytes: &[u8]) -> (usize, i64) {
    let (mut count, mut value) = (0, 0_i64);
    while let Some(digit @ b'0'..=b'9') = bytes.get(count) {
        value = value.wrapping_mul(10).wrapping_add(i64::from(digit - b'0'));
        count += 1;
    }
    (count, value)
}
