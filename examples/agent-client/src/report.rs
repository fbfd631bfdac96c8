//! What a scenario found. It prints as a table.

use std::fmt;

use crate::Error;

/// Whether the answer is right, and what it was.
pub(crate) type Finding = Result<(bool, String), Error>;

#[derive(Debug)]
pub struct Step {
    pub name: &'static str,
    pub is_ok: bool,
    /// What the server answered.
    pub detail: String,
}

impl Step {
    pub(crate) fn new(name: &'static str, finding: Finding) -> Self {
        let (is_ok, detail) = finding.unwrap_or_else(|error| (false, error.to_string()));
        Self { name, is_ok, detail }
    }
}

#[derive(Debug)]
pub struct Report(pub Vec<Step>);

impl Report {
    pub fn is_ok(&self) -> bool {
        self.0.iter().all(|step| step.is_ok)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self.0.iter().map(|step| step.name.len()).max().unwrap_or_default();
        writeln!(f, "{:width$}  ok    detail", "step")?;
        self.0.iter().try_for_each(|step| {
            let verdict = if step.is_ok { "ok" } else { "FAIL" };
            writeln!(f, "{:width$}  {verdict:4}  {}", step.name, step.detail)
        })
    }
}
