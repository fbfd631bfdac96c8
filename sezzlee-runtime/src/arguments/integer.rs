//! Integers that were written as decimals. The work is on the digits, because a float would round.

/// More than any Rust integer has, and few enough that `1e999999` costs nothing.
const MAX_DIGITS: usize = 40;

/// The plain form of a JSON number that is whole but not written so, such as `5.0` or `1e3`.
pub(super) fn as_plain_integer(number: &str) -> Option<String> {
    if !number.bytes().any(|byte| matches!(byte, b'.' | b'e' | b'E')) && number != "-0" {
        return None;
    }
    let (sign, unsigned) = number.strip_prefix('-').map_or(("", number), |rest| ("-", rest));
    let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));

    let digits = format!("{whole}{fraction}");
    let significant = digits.trim_end_matches('0');
    let point = isize::try_from(whole.len()).ok()?.checked_add(exponent.parse().ok()?)?;
    let zeros = point.checked_sub_unsigned(significant.len())?;
    match significant.trim_start_matches('0') {
        "" => Some("0".into()),
        significant => {
            let zeros = usize::try_from(zeros).ok().filter(|&zeros| zeros <= MAX_DIGITS)?;
            Some(format!("{sign}{significant}{}", "0".repeat(zeros)))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::as_plain_integer;

    #[test]
    fn whole_decimals_lose_no_digit() {
        let cases = [
            ("5.0", "5"),
            ("-120.00", "-120"),
            ("1e3", "1000"),
            ("1.25E+2", "125"),
            ("1200e-2", "12"),
            ("0.05e2", "5"),
            ("-0.0", "0"),
            ("9007199254740993.0", "9007199254740993"),
        ];
        for (written, plain) in cases {
            assert_eq!(as_plain_integer(written).as_deref(), Some(plain), "{written}");
        }
    }

    #[test]
    fn fractions_and_huge_exponents_are_left_alone() {
        for written in
            ["5.5", "1e-1", "5.0000000000000000001", "1e999999", "1e99999999999999999999"]
        {
            assert_eq!(as_plain_integer(written), None, "{written}");
        }
    }
}
