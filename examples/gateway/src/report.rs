//! Says what became of the document's operations.

use std::io::{self, BufWriter, Write};

use sezzlee::{Catalog, DiagnosticCode};

/// Writes the count of tools, and each diagnostic, to standard error.
pub fn summarize(catalog: &Catalog) -> io::Result<()> {
    let mut out = BufWriter::new(io::stderr().lock());
    let mut left_out = 0;
    for diagnostic in catalog.diagnostics() {
        let (subject, message) = (diagnostic.subject(), diagnostic.message());
        match diagnostic.code() {
            DiagnosticCode::OperationLeftOut => {
                left_out += 1;
                writeln!(out, "left out: {subject}: {message}")?;
            }
            DiagnosticCode::TooManyListedTools => {
                writeln!(out, "warning: some clients take at most 128 tools; use --search")?;
            }
            _ => writeln!(out, "warning: {subject}: {message}")?,
        }
    }
    let tools = catalog.tools().len();
    writeln!(out, "{tools} of {} operations are tools", tools + left_out)?;
    out.flush()
}

/// Writes a line for each tool to standard output.
pub fn list(catalog: &Catalog) -> io::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    for tool in catalog.tools() {
        writeln!(out, "{}\t{}\t{}", tool.name(), tool.method(), tool.route())?;
    }
    out.flush()
}
