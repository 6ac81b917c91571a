//! A [`Document`] as a page.

use super::{frame, text};
use crate::document::{Block, Document, Table};
use maud::{Markup, html};

pub fn document(title: &str, document: &Document) -> String {
    frame(title, html! { @for block in &document.0 { (markup(block)) } })
}

fn markup(block: &Block) -> Markup {
    html! {
        @match block {
            Block::Heading(1, words) => h1 { (text::name(words)) },
            Block::Heading(2, words) => h2 { (text::name(words)) },
            Block::Heading(_, words) => h3 { (text::name(words)) },
            Block::Text(words) => p { (text::name(words)) },
            Block::Plot(_, plot) => figure { (plot.svg) },
            Block::Table(Table { headings, labels, rows }) => table.wrapping {
                thead { tr {
                    @for (column, heading) in headings.iter().enumerate() {
                        th.number[column >= *labels] { (text::name(heading)) }
                    }
                } }
                tbody { @for row in rows { tr {
                    @for (column, cell) in row.iter().enumerate() {
                        td.number[column >= *labels] { (text::name(cell)) }
                    }
                } } }
            },
        }
    }
}
