//! Bytes as an array in C.

use anyhow::{Result, ensure};

const BYTES_PER_LINE: usize = 16;

/// Accepts an identifier of C.
pub fn parse_name(name: &str) -> Result<String> {
    let is_word = name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    ensure!(is_word && name.starts_with(|first: char| !first.is_ascii_digit()), "expected an identifier of C");
    Ok(name.into())
}

/// Defines `NAME` and `NAME_size`.
pub fn render(name: &str, bytes: &[u8]) -> String {
    let line = |bytes: &[u8]| format!("   {}\n", bytes.iter().map(|byte| format!(" {byte:#04x},")).collect::<String>());
    let lines: String = bytes.chunks(BYTES_PER_LINE).map(line).collect();
    format!(
        "#include <stddef.h>\n\nconst unsigned char {name}[] = {{\n{lines}}};\nconst size_t {name}_size = sizeof {name};\n"
    )
}
