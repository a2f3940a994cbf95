//! Tables that read the same on the page and in a terminal.

use super::html::{Escaped, visible};
use super::line::{SourceLine, line_attribute};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Words,
    /// Something from the program.
    Name,
    /// Aligned to the right.
    Figure,
}

pub struct Table {
    title: String,
    columns: &'static [(&'static str, Style)],
    /// Each with the source line that it is about.
    rows: Vec<(Option<SourceLine>, Vec<String>)>,
    note: &'static str,
}

/// In a terminal, a longer cell runs on instead of widening its column.
const MAX_WIDTH: usize = 60;

impl Table {
    pub fn new(title: impl Into<String>, columns: &'static [(&'static str, Style)]) -> Table {
        Table { title: title.into(), columns, rows: Vec::new(), note: "" }
    }

    pub fn with_note(self, note: &'static str) -> Table {
        Table { note, ..self }
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub fn row(&mut self, line: Option<SourceLine>, cells: &[&dyn ToString]) {
        self.rows.push((line, cells.iter().map(|cell| cell.to_string()).collect()));
    }

    pub fn text(&self) -> String {
        let heads: Vec<String> = self.columns.iter().map(|&(head, _)| head.to_owned()).collect();
        let rows =
            || std::iter::once(&heads).filter(|_| !self.is_empty()).chain(self.rows.iter().map(|(_, cells)| cells));
        let width = |column: usize| rows().map(|cells| cells[column].chars().count()).max().unwrap_or(0).min(MAX_WIDTH);
        let widths: Vec<usize> = (0..heads.len()).map(width).collect();
        let mut text = format!("{}\n", self.title);
        for cells in rows() {
            let cells = cells.iter().zip(&widths).zip(self.columns).map(|((cell, &width), (_, style))| match style {
                Style::Figure => format!("  {cell:>width$}"),
                Style::Words | Style::Name => format!("  {cell:<width$}"),
            });
            text.extend(cells.collect::<String>().trim_end().chars().map(visible).chain(['\n']));
        }
        if !self.note.is_empty() {
            text += &format!("  {}\n", self.note);
        }
        text
    }

    pub fn html(&self) -> String {
        let cell = |tag: &str, text: &str, style: Style| {
            let class = match style {
                Style::Words => "",
                Style::Name => " class=\"name\"",
                Style::Figure => " class=\"figure\"",
            };
            format!("<{tag}{class}>{}</{tag}>", Escaped(text))
        };
        let mut html = format!("<div class=\"card\"><h4>{}</h4><div class=\"scroll\"><table>\n", Escaped(&self.title));
        if !self.is_empty() {
            let heads: String = self.columns.iter().map(|&(head, style)| cell("th", head, style)).collect();
            html += &format!("<tr>{heads}</tr>\n");
        }
        for (line, cells) in &self.rows {
            let cells: String =
                cells.iter().zip(self.columns).map(|(text, &(_, style))| cell("td", text, style)).collect();
            html += &format!("<tr{}>{cells}</tr>\n", line_attribute(*line));
        }
        html += "</table></div>";
        if !self.note.is_empty() {
            html += &format!("<p class=\"note\">{}</p>", Escaped(self.note));
        }
        html + "</div>\n"
    }
}
