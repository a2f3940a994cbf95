//! C text: indented lines, comments and literals, in which a user's words stay words.

/// A C file in the making.
#[derive(Default)]
pub struct Text {
    text: String,
    depth: usize,
}

/// Longer comments of ours are wrapped.
const WIDTH: usize = 100;

impl Text {
    pub fn finish(self) -> String {
        self.text
    }

    pub fn line(&mut self, line: impl AsRef<str>) {
        self.text.extend(std::iter::repeat_n("    ", self.depth));
        self.text.push_str(line.as_ref());
        self.text.push('\n');
    }

    pub fn blank(&mut self) {
        self.text.push('\n');
    }

    /// `head {`, the indented body, and `}tail`.
    pub fn braces<T>(&mut self, head: &str, tail: &str, body: impl FnOnce(&mut Text) -> T) -> T {
        self.line(format!("{head} {{"));
        self.depth += 1;
        let result = body(self);
        self.depth -= 1;
        self.line(format!("}}{tail}"));
        result
    }

    /// A line for each item, with commas between them.
    pub fn list(&mut self, items: &[String]) {
        for (index, item) in items.iter().enumerate() {
            self.line(format!("{item}{}", if index + 1 < items.len() { "," } else { "" }));
        }
    }

    pub fn typedef(&mut self, name: &str, members: impl FnOnce(&mut Text)) {
        self.braces(&format!("typedef struct {name}"), &format!(" {name};"), members);
    }

    /// Documents what follows with a remark of ours, wrapped.
    pub fn remark(&mut self, remark: &str) {
        self.document("", remark);
    }

    /// Documents what follows with the source's own comment, line for line.
    pub fn comment(&mut self, comment: &str) {
        self.document(comment, "");
    }

    /// Both of those, in one C comment.
    pub fn document(&mut self, comment: &str, remark: &str) {
        let mut lines: Vec<String> = comment.trim().lines().map(defuse).collect();
        if !lines.is_empty() && !remark.is_empty() {
            lines.push(String::new());
        }
        lines.extend(wrap(&defuse(remark)));
        match &lines[..] {
            [] => {}
            [line] => self.line(format!("/** {line} */")),
            _ => {
                self.line("/**");
                lines.iter().for_each(|line| self.line(format!(" * {line}").trim_end()));
                self.line(" */");
            }
        }
    }
}

fn wrap(remark: &str) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in remark.split_whitespace() {
        match lines.last_mut() {
            Some(line) if line.len() + word.len() < WIDTH => line.extend([" ", word]),
            _ => lines.push(word.to_owned()),
        }
    }
    lines
}

/// A line that cannot end a comment, begin one, hold a trigraph or reorder the text around it.
pub fn defuse(line: &str) -> String {
    let mut safe = String::with_capacity(line.len());
    for c in line.trim_end().chars() {
        if matches!((safe.chars().next_back(), c), (Some('*'), '/') | (Some('/'), '*') | (Some('?'), '?')) {
            safe.push(' ');
        }
        let reorders = matches!(c, '\u{200E}' | '\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
        if reorders || (c.is_control() && c != '\t') {
            safe.push_str(&format!("<U+{:04X}>", u32::from(c)));
        } else {
            safe.push(c);
        }
    }
    safe
}

pub fn string_literal(bytes: &[u8]) -> String {
    let escaped = bytes.iter().map(|&byte| match byte {
        b'"' | b'\\' | b'?' => format!("\\{}", char::from(byte)),
        b' '..=b'~' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    });
    format!("\"{}\"", escaped.collect::<String>())
}
