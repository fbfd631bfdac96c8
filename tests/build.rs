//! Makes a test of each output that the README and the manual show.
//!
//! `<!-- check: EXPRESSION -->` stands on the line before the output's block. The expression is
//! awaited beside the page's last block of Rust, with the functions of `tools/manual.rs`.

use std::{
    env,
    error::Error,
    fmt::Write,
    fs,
    path::{Path, PathBuf},
};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=../README.md");
    println!("cargo::rerun-if-changed=../docs");
    let mut pages = vec![PathBuf::from("../README.md")];
    for entry in fs::read_dir("../docs")? {
        pages.push(entry?.path());
    }
    let mut tests = String::new();
    for path in pages {
        write_tests(&path, &mut tests)?;
    }
    Ok(fs::write(PathBuf::from(env::var("OUT_DIR")?).join("outputs.rs"), tests)?)
}

fn write_tests(path: &Path, tests: &mut String) -> Result<(), Box<dyn Error>> {
    let name = path.file_stem().ok_or("a page has no name")?.to_string_lossy();
    let page = name.to_lowercase().replace('-', "_");
    let text = fs::read_to_string(path)?;
    let mut lines = text.lines().zip(1..);
    let mut code = String::new();
    while let Some((line, number)) = lines.next() {
        if let Some(language) = line.strip_prefix("```") {
            let block = rest_of_block(&mut lines);
            if language.starts_with("rust") {
                code = block;
            }
        } else if is_meant_as_check(line) {
            let mistake = |fix| format!("{}:{number}: {fix}", path.display());
            let check = expression(line)
                .ok_or_else(|| mistake("write `<!-- check: EXPRESSION -->`, alone on its line"))?;
            let next = lines.next().map_or("", |(line, _)| line);
            if is_meant_as_check(next) {
                return Err(mistake("an output has one check; remove this or the next").into());
            }
            if !next.starts_with("```") || next.starts_with("```rust") {
                return Err(mistake("start the output's block on the line after its check").into());
            }
            let output = rest_of_block(&mut lines);
            writeln!(
                tests,
                "mod {page}_line_{number} {{
                    use super::*;
                    {code}
                    #[tokio::test(start_paused = true)]
                    async fn shows_what_comes_out() {{
                        assert_shows({check}.await, {output:?});
                    }}
                }}"
            )?;
        }
    }
    Ok(())
}

/// Looser than [`expression`], so that a slip in a check is an error and not a lost test.
fn is_meant_as_check(line: &str) -> bool {
    let mut comments = line.split("<!--").skip(1);
    comments.any(|comment| comment.trim_start().to_lowercase().starts_with("check"))
}

fn expression(line: &str) -> Option<&str> {
    let expression = line.strip_prefix("<!-- check:")?.strip_suffix("-->")?.trim();
    if expression.is_empty() || expression.contains("-->") { None } else { Some(expression) }
}

fn rest_of_block<'a>(lines: &mut impl Iterator<Item = (&'a str, usize)>) -> String {
    let block = lines.map(|(line, _)| line).take_while(|line| *line != "```");
    block.collect::<Vec<_>>().join("\n")
}
