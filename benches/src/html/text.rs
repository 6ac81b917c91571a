//! Names and times as the page spells them. maud and plotters escape the markup in them.

/// Spells out the characters that would be invisible, or would reorder the text after them.
pub fn name(name: &str) -> String {
    let mut shown = String::new();
    for character in name.chars() {
        let reorders = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if character.is_control() || reorders {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// A name of about `columns` Latin letters' width at most, since SVG does not wrap text.
pub fn short_name(full: &str, columns: usize) -> String {
    let (full, mut width) = (name(full), 0);
    let overflows = |&(_, character): &(usize, char)| {
        width += if character.is_uppercase() || character >= '\u{2e80}' { 2 } else { 1 };
        width > columns
    };
    match full.char_indices().find(overflows) {
        Some((at, _)) => format!("{}…", &full[..at]),
        None => full,
    }
}

pub fn time(nanos: f64) -> String {
    let units = [(1e9, "s"), (1e6, "ms"), (1e3, "µs")];
    let fits = |&(size, _): &(f64, &str)| nanos.abs().round() >= size;
    let (size, unit) = units.into_iter().find(fits).unwrap_or((1.0, "ns"));
    let scale = if nanos.abs() / size < 100.0 { 1e3 } else { 10.0 };
    match (nanos / size * scale).round() / scale {
        0.0 => "0".to_owned(),
        number => format!("{number} {unit}"),
    }
}

pub fn duration(duration: std::time::Duration) -> String {
    time(duration.as_nanos() as f64)
}
