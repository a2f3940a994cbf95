//! Cuts text down for as long as it still fails. The compiler itself turns away the cuts that break a program.

use std::ops::Range;

/// A cut: what to put in place of a range.
type Edit = (Range<usize>, String);

pub fn shrink(mut text: String, mut fails: impl FnMut(&str) -> bool) -> String {
    loop {
        let before = text.len();
        for edits in [cores, mentions, whole_lines, brackets] {
            let mut tried = 0;
            while let Some((skipped, smaller)) =
                edits(&text).into_iter().skip(tried).enumerate().find_map(|(index, (range, new))| {
                    let smaller = [&text[..range.start], &new, &text[range.end..]].concat();
                    (smaller.len() < text.len() && fails(&smaller)).then_some((index, smaller))
                })
            {
                (text, tried) = (smaller, tried + skipped);
            }
        }
        if text.len() == before {
            return text;
        }
    }
}

/// The offset after the bracket that closes the one at `open`.
fn close(text: &str, open: usize) -> Option<usize> {
    let mut depth = 0;
    let length = text[open..].bytes().position(|byte| {
        depth += i32::from(b"([{".contains(&byte)) - i32::from(b")]}".contains(&byte));
        depth == 0
    })?;
    Some(open + length + 1)
}

/// Each line, with the block that it opens and any `else` blocks after that.
fn statements(text: &str) -> Vec<Range<usize>> {
    let end_of_line = |at: usize| text[at..].find('\n').map_or(text.len(), |length| at + length + 1);
    let starts = std::iter::successors(Some(0), |&at| Some(end_of_line(at))).take_while(|&at| at < text.len());
    let statement = |start| {
        let mut end = end_of_line(start);
        while let Some(closed) = text[..end].ends_with("{\n").then(|| close(text, end - 2)).flatten() {
            end = end_of_line(closed);
        }
        start..end
    };
    starts.map(statement).collect()
}

/// Removes a core with the items before it, back to the core before or to its first stream.
fn cores(text: &str) -> Vec<Edit> {
    let ends =
        statements(text).into_iter().filter(|range| text[range.clone()].starts_with("core ")).map(|range| range.end);
    let first = ["\ninput ", "\noutput ", "\nactor ", "\nleaf "].into_iter().filter_map(|item| text.find(item)).min();
    let first = if text.starts_with("input ") { 0 } else { first.map_or(0, |at| at + 1) };
    let bounds: Vec<_> = [first].into_iter().chain(ends.filter(|&end| end > first)).collect();
    let without = |pair: &[usize]| {
        // A channel that loses its writer becomes an input, and one that loses its reader an output.
        let channel = text[pair[0]..pair[1]].lines().find_map(|line| line.strip_prefix("channel "));
        let input =
            channel.filter(|_| pair[1] < text.len()).map(|stream| format!("input {stream}\n")).unwrap_or_default();
        let rest = [&text[..pair[0]], &input, &text[pair[1]..]].concat();
        [rest.replace("\nchannel ", "\noutput "), rest].map(|rest| (0..text.len(), rest))
    };
    bounds.windows(2).flat_map(without).collect()
}

/// Removes a statement, or puts its first block in its place.
fn whole_lines(text: &str) -> Vec<Edit> {
    let edits = |range: Range<usize>| {
        let open = text[range.clone()].find("{\n").map(|at| range.start + at);
        let body = open.and_then(|open| Some(text[open + 2..close(text, open)? - 1].trim_end_matches(' ')));
        let without_else = text[range.clone()].trim_start().starts_with("} else").then_some("}\n");
        [Some(""), body, without_else].into_iter().flatten().map(move |new| (range.clone(), new.to_owned()))
    };
    statements(text).into_iter().flat_map(edits).collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
}

/// Removes a declared name altogether: from lists and pipelines, and with every statement that still mentions it.
fn mentions(text: &str) -> Vec<Edit> {
    let mut names: Vec<_> =
        words(text).filter(|word| word.ends_with(char::is_numeric) && word.starts_with(char::is_alphabetic)).collect();
    names.sort_unstable();
    names.dedup();
    let without = |name: &str| {
        let forms = [(format!(" {name} -> "), " "), (format!(" -> {name} "), " "), (format!("[{name}]"), "[]")];
        let forms = forms.into_iter().chain([", ", "]", ")"].map(|after| (format!(", {name}{after}"), after)));
        let forms = forms.chain(["[", "("].map(|before| (format!("{before}{name}, "), before)));
        let rest = forms.fold(text.to_owned(), |text, (old, new)| text.replace(&old, new));
        let (mut kept, mut done) = (String::new(), 0);
        for range in statements(&rest) {
            let line = rest[range.clone()].split_inclusive('\n').next().unwrap_or_default();
            if range.start >= done && words(line).any(|word| word == name) {
                done = range.end;
            } else if range.start >= done {
                kept += line;
            }
        }
        (0..text.len(), kept)
    };
    names.into_iter().map(without).collect()
}

/// Replaces a bracketed operation or call by a literal, or by a name or a bracket from within it.
fn brackets(text: &str) -> Vec<Edit> {
    let is_name = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '.';
    let group = |open: usize| Some(text[..open].trim_end_matches(is_name).len()..close(text, open)?);
    let groups: Vec<_> = text.match_indices(['(', '[']).filter_map(|(open, _)| group(open)).collect();
    let mut edits = Vec::new();
    for (index, outer) in groups.iter().enumerate() {
        let inner =
            groups[index + 1..].iter().take_while(|inner| inner.end < outer.end).map(|inner| &text[inner.clone()]);
        let names = text[outer.clone()].split(|c| !is_name(c)).filter(|word| word.ends_with(char::is_numeric));
        let replacements = ["1", "true", "false"].into_iter().chain(names.take(4)).chain(inner.take(6));
        edits.extend(replacements.map(|new| (outer.clone(), new.to_owned())));
    }
    edits
}
