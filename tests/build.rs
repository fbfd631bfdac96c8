//! Makes a test of each output that the README and the manual show.
//!
//! `<!-- check: EXPRESSION -->` stands before the output's block. The expression is awaited beside
//! the page's last block of Rust, with the functions of `tools/manual.rs`.

use std::{env, error::Error, fmt::Write, fs, path::PathBuf};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=../README.md");
    println!("cargo::rerun-if-changed=../docs");
    let mut pages = vec![PathBuf::from("../README.md")];
    for entry in fs::read_dir("../docs")? {
        pages.push(entry?.path());
    }
    let mut tests = String::new();
    for path in pages {
        let name = path.file_stem().ok_or("a page has no name")?.to_string_lossy();
        write_tests(
            &name.to_lowercase().replace('-', "_"),
            &fs::read_to_string(&path)?,
            &mut tests,
        )?;
    }
    Ok(fs::write(PathBuf::from(env::var("OUT_DIR")?).join("outputs.rs"), tests)?)
}

fn write_tests(page: &str, text: &str, tests: &mut String) -> std::fmt::Result {
    let (mut code, mut check) = (String::new(), None);
    let mut lines = text.lines().zip(1..);
    while let Some((line, number)) = lines.next() {
        if let Some(comment) = line.strip_prefix("<!-- check:") {
            check = comment.strip_suffix("-->");
        }
        let Some(language) = line.strip_prefix("```") else { continue };
        let block = lines.by_ref().map(|(line, _)| line).take_while(|line| *line != "```");
        let block = block.collect::<Vec<_>>().join("\n");
        if language.starts_with("rust") {
            code = block;
        } else if let Some(check) = check.take() {
            writeln!(
                tests,
                "mod {page}_line_{number} {{
                    use super::*;
                    {code}
                    #[tokio::test(start_paused = true)]
                    async fn shows_what_comes_out() {{
                        assert_shows({check}.await, {block:?});
                    }}
                }}"
            )?;
        }
    }
    Ok(())
}
