//! A report of headings, text, tables and plots, which is printed or written as Markdown or HTML.

use crate::html::{Plot, text};
use crate::output;
use itertools::Itertools;

/// All its strings are plain text.
#[derive(Debug, Default)]
pub struct Document(pub Vec<Block>);

#[derive(Debug)]
pub enum Block {
    /// With its level, from 1.
    Heading(usize, String),
    Text(String),
    Table(Table),
    /// With the stem of its file's name.
    Plot(String, Plot),
}

#[derive(Debug)]
pub struct Table {
    pub headings: Vec<String>,
    /// The columns after these hold numbers.
    pub labels: usize,
    pub rows: Vec<Vec<String>>,
}

impl Document {
    pub fn heading(&mut self, level: usize, text: impl Into<String>) {
        self.0.push(Block::Heading(level, text.into()));
    }

    pub fn text(&mut self, text: impl Into<String>) {
        self.0.push(Block::Text(text.into()));
    }

    pub fn table(
        &mut self,
        headings: impl IntoIterator<Item = impl Into<String>>,
        labels: usize,
        rows: impl IntoIterator<Item = Vec<String>>,
    ) {
        let headings = headings.into_iter().map_into().collect();
        self.0.push(Block::Table(Table { headings, labels, rows: Vec::from_iter(rows) }));
    }

    pub fn plot(&mut self, stem: String, plot: Plot) {
        self.0.push(Block::Plot(stem, plot));
    }

    /// The name and the content of each file that the Markdown refers to.
    pub fn plot_files(&self) -> impl Iterator<Item = (String, &str)> {
        self.0.iter().filter_map(|block| match block {
            Block::Plot(stem, plot) => Some((plot_file(stem), plot.svg.0.as_str())),
            _ => None,
        })
    }

    pub fn for_terminal(&self) -> String {
        let blocks = self.0.iter().filter(|block| !matches!(block, Block::Plot(..)));
        blocks.map(|block| block.markdown(text::name)).join("\n\n")
    }

    pub fn markdown(&self) -> String {
        self.0.iter().map(|block| block.markdown(escape)).join("\n\n") + "\n"
    }
}

impl Block {
    fn markdown(&self, spell: fn(&str) -> String) -> String {
        match self {
            Self::Heading(level, text) => format!("{} {}", "#".repeat(*level), spell(text)),
            Self::Text(text) => spell(text),
            Self::Table(Table { headings, labels, rows }) => {
                let cells = |row: &Vec<String>| row.iter().map(|cell| spell(cell)).collect_vec();
                output::markdown(cells(headings), *labels, rows.iter().map(cells))
            }
            Self::Plot(stem, plot) => format!("![{}]({})", spell(&plot.title), plot_file(stem)),
        }
    }
}

fn plot_file(stem: &str) -> String {
    format!("{stem}.svg")
}

fn escape(text: &str) -> String {
    let with_backslash = |character| {
        r"\`*_~[]<>|&#$".contains(character).then_some('\\').into_iter().chain([character])
    };
    text::name(text).chars().flat_map(with_backslash).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_in_text_stays_text_in_markdown() {
        let mut document = Document::default();
        document.text("<b>[a](b) | *c*\n# d");
        assert_eq!(document.markdown(), concat!(r"\<b\>\[a\](b) \| \*c\*\\n\# d", "\n"));
    }
}
