//! Reading a text beside the rules. Each function takes the text from the start of its value on, and
//! gives what is left after it, or `None` if the value does not pass.
//!
//! Only plain strings and decimals are read here. Escapes and exponents are left to the parser's
//! own reader, so that both agree on what JSON is.

use jiter::Jiter;

use super::{
    ArrayRule, InnerSieve, ObjectRule, Passed, Rule, RuleId,
    scalars::{NumberRule, TextRule},
};
use crate::limits::Effort;

/// A float holds every integer of this many digits.
const EXACT_DIGITS: usize = 15;

/// The parser has a limit of its own, far beyond this.
const MAX_FRACTION_DIGITS: usize = 64;

/// The text from some position to its end.
type Rest<'a> = &'a [u8];

impl InnerSieve<'_> {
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
        let rest = scan.value(self.rule, text.as_bytes(), max_depth)?;
        scan.token(rest).is_none().then_some(scan.passed)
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
    /// The first byte of the next token, and the text from that byte on.
    #[inline(always)]
    fn token(&mut self, rest: Rest<'a>) -> Option<(u8, Rest<'a>)> {
        let rest = if *rest.first()? > b' ' { rest } else { self.after_space(rest) };
        Some((*rest.first()?, rest))
    }

    #[cold]
    fn after_space(&mut self, mut rest: Rest<'a>) -> Rest<'a> {
        while let [b' ' | b'\n' | b'\t' | b'\r', after @ ..] = rest {
            (self.passed.is_compact, rest) = (false, after);
        }
        rest
    }

    #[inline(always)]
    fn after(&mut self, punctuation: u8, rest: Rest<'a>) -> Option<Rest<'a>> {
        self.token(rest)?.1.strip_prefix(&[punctuation])
    }

    /// The first `length` bytes of `rest`, without checking their encoding again.
    fn text_at(&self, rest: Rest<'a>, length: usize) -> Option<&'a str> {
        self.text.get(self.text.len() - rest.len()..)?.get(..length)
    }

    #[inline(always)]
    fn value(&mut self, rule: RuleId, rest: Rest<'a>, room: usize) -> Option<Rest<'a>> {
        let rule = &self.rules[rule.0];
        let (first, rest) = self.token(rest)?;
        match first {
            b'"' => self.string(rule.text.as_ref()?, rest),
            b'-' | b'0'..=b'9' => self.number(rule.number.as_ref()?, rest),
            b'{' => self.object(&rule.objects, rest, room.checked_sub(1)?),
            b'[' => self.array(rule.array.as_ref()?, rest, room.checked_sub(1)?),
            b't' if rule.boolean => rest.strip_prefix(b"true"),
            b'f' if rule.boolean => rest.strip_prefix(b"false"),
            b'n' if rule.null => rest.strip_prefix(b"null"),
            _ => None,
        }
    }

    #[inline(always)]
    fn string(&mut self, rule: &TextRule, rest: Rest<'a>) -> Option<Rest<'a>> {
        let inside = &rest[1..];
        let Some(length) = plain_len(inside) else { return self.escaped(rule, rest) };
        if matches!(rule, TextRule::Any) || rule.passes(self.text_at(inside, length)?, self.effort)
        {
            return inside.get(length + 1..);
        }
        None
    }

    #[inline(never)]
    fn escaped(&mut self, rule: &TextRule, rest: Rest<'a>) -> Option<Rest<'a>> {
        let mut reader = Jiter::with_tape(rest, std::mem::take(&mut self.unescaped));
        let passes = match rule {
            TextRule::Any => reader.next_bytes().is_ok(),
            _ => rule.passes(reader.next_str().ok()?, self.effort),
        };
        let after = &rest[reader.current_index()..];
        self.unescaped = reader.into_tape();
        passes.then_some(after)
    }

    #[inline(always)]
    fn number(&mut self, rule: &NumberRule, rest: Rest<'a>) -> Option<Rest<'a>> {
        let (whole, after) = leading_digits(rest);
        let digits = rest.len() - after.len();
        let is_short = digits == 1 || (2..=EXACT_DIGITS).contains(&digits) && rest[0] != b'0';
        match after {
            _ if !is_short => self.other_number(rule, rest),
            [b'.', fraction @ ..] if rule.is_free => match leading_digits(fraction).1 {
                [b'e' | b'E', ..] => self.other_number(rule, rest),
                after => {
                    let digits = fraction.len() - after.len();
                    (1..MAX_FRACTION_DIGITS).contains(&digits).then_some(after)
                }
            },
            [b'.' | b'e' | b'E', ..] => self.other_number(rule, rest),
            _ => rule.passes(whole as f64).then_some(after),
        }
    }

    #[inline(never)]
    fn other_number(&mut self, rule: &NumberRule, rest: Rest<'a>) -> Option<Rest<'a>> {
        let length = Jiter::new(rest).next_number_bytes().ok()?.len();
        let written = self.text_at(rest, length)?;
        let digits = written.trim_start_matches('-');
        let is_whole = digits.bytes().all(|byte| byte.is_ascii_digit());
        self.passed.has_long_integer |= is_whole && digits.len() > EXACT_DIGITS;
        // Coercion rewrites any other way of writing an integer.
        if rule.is_integer && (!is_whole || written == "-0") {
            return None;
        }
        (rule.is_free || rule.passes(written.parse().ok()?)).then_some(&rest[length..])
    }

    fn array(&mut self, rule: &ArrayRule, rest: Rest<'a>, room: usize) -> Option<Rest<'a>> {
        let (mut is_over, mut rest) = self.open(b']', rest)?;
        let mut count = 0;
        while !is_over {
            rest = self.value(rule.item(count), rest, room)?;
            (is_over, rest) = self.comma_or(b']', rest)?;
            count += 1;
        }
        rule.count.contains(&count).then_some(rest)
    }

    /// Passes an opening bracket, and says whether `close` came at once.
    #[inline(always)]
    fn open(&mut self, close: u8, rest: Rest<'a>) -> Option<(bool, Rest<'a>)> {
        let (first, rest) = self.token(rest.get(1..)?)?;
        Some(if first == close { (true, &rest[1..]) } else { (false, rest) })
    }

    /// Says whether it was `close` that came.
    #[inline(always)]
    fn comma_or(&mut self, close: u8, rest: Rest<'a>) -> Option<(bool, Rest<'a>)> {
        if let [b',', after @ ..] = rest {
            return Some((false, after));
        }
        let (byte, rest) = self.token(rest)?;
        (byte == b',' || byte == close).then_some((byte == close, &rest[1..]))
    }

    fn object(&mut self, rules: &[ObjectRule], rest: Rest<'a>, room: usize) -> Option<Rest<'a>> {
        let rule = match rules {
            [only] => only,
            variants => self.variant(variants, rest)?,
        };
        let (mut is_over, mut rest) = self.open(b'}', rest)?;
        let outer_keys = self.other_keys.len();
        // Keys mostly come in order. The fields before `likely` are taken as seen, but for `skipped`.
        let (mut likely, mut skipped) = (0, 0);
        while !is_over {
            let of_value = match rule.fields.get(likely) {
                Some(field) if field.begins(rest) => {
                    (likely, rest) = (likely + 1, rest.get(field.key.len()..)?);
                    field.rule
                }
                _ => {
                    let of_value;
                    (of_value, rest) = self.unlikely_key(rule, &mut likely, &mut skipped, rest)?;
                    of_value
                }
            };
            rest = self.value(of_value, rest, room)?;
            (is_over, rest) = self.comma_or(b'}', rest)?;
        }
        let are_distinct = self.other_keys.len() == outer_keys || self.are_distinct(outer_keys);
        let has_required = likely >= rule.required && skipped & first_bits(rule.required) == 0;
        (are_distinct && has_required).then_some(rest)
    }

    /// Reads a key and its colon. A key with an escape does not pass: it might spell a field's name.
    #[inline(always)]
    fn unlikely_key(
        &mut self,
        rule: &ObjectRule,
        likely: &mut usize,
        skipped: &mut u128,
        rest: Rest<'a>,
    ) -> Option<(RuleId, Rest<'a>)> {
        let inside = self.after(b'"', rest)?;
        let (name, rest) = inside.split_at(plain_len(inside)?);
        let rest = self.after(b':', &rest[1..])?;
        let Some(index) = rule.position(name) else {
            self.other_keys.push(name);
            return Some((rule.others?, rest));
        };
        if index >= *likely {
            *skipped |= first_bits(index) & !first_bits(*likely);
            *likely = index + 1;
        } else if *skipped & 1 << index == 0 {
            return None;
        }
        *skipped &= !(1 << index);
        Some((rule.fields[index].rule, rest))
    }

    /// Looks ahead for the tag of an object.
    #[inline(never)]
    fn variant<'r>(&self, variants: &'r [ObjectRule], rest: Rest<'a>) -> Option<&'r ObjectRule> {
        const BYTES_PER_STEP: usize = 8;

        let mut reader = Jiter::new(rest);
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

#[inline(always)]
fn first_bits(count: usize) -> u128 {
    (1 << count) - 1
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

/// The value of the digits that `rest` begins with, if they are few, and what follows them.
#[inline(always)]
fn leading_digits(mut rest: Rest<'_>) -> (i64, Rest<'_>) {
    let mut value = 0_i64;
    while let [digit @ b'0'..=b'9', after @ ..] = rest {
        (value, rest) = (value.wrapping_mul(10).wrapping_add(i64::from(digit - b'0')), after);
    }
    (value, rest)
}
