//! The syntax of an OAuth scope (RFC 6749, 3.3).

/// Fails with what to write.
pub fn check_scope(scope: &str) -> Result<(), String> {
    if scope.is_empty() || !is_quotable(scope) {
        return Err(format!("{scope:?} is not one scope; give each as an item of its own"));
    }
    Ok(())
}

/// Whether `text` can stand between the quotes of a challenge, as one word.
pub fn is_quotable(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_graphic() && !b"\"\\".contains(&byte))
}
