//! Files as they are saved, places in them, and comments.

use l1c::source::{Position, Span};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

fn undecodable(bytes: Vec<u8>) -> String {
    let parsed = l1c::syntax::parse_alone("case.l1", bytes);
    parsed.errors[0].render(&parsed.sources, false)
}

#[test]
fn other_encodings_are_named() {
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let files =
        [utf16("\u{feff}core"), utf16("core"), b"\xEF\xBB\xBF// 20 \xB0C\n".to_vec(), vec![b' '; Source::LIMIT + 1]];
    insta::assert_snapshot!(files.map(undecodable).join("\n"));
}

#[test]
fn a_byte_order_mark_and_crlf_change_no_message() {
    let text = "/* é */ const A = B // ü\nconst C: u8 = 256\n";
    let saved = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let messages = items(text).rejected(Check::Name);
    assert!(messages.contains("case.l1:1:19"), "{messages}");
    assert_eq!(items(&saved).rejected(Check::Name), messages);
}

#[test]
fn a_huge_line_is_clipped_and_keeps_its_column() {
    let messages =
        items(&format!("const A = {}B{}", "1 + ".repeat(100_000), " + 1".repeat(100_000))).rejected(Check::Name);
    assert!(
        messages.contains("case.l1:1:400011") && messages.contains("1 + B + 1") && messages.len() < 500,
        "{messages}"
    );
}

#[test]
fn comments_go_with_their_declarations() {
    let case = edited(&[(
        "input row(x: i64)",
        "// The file's header.

// One trade,
/// as it came.
input row(
    x: i64, // In cents.
    /* Signed. */
    y: i64,
    z: i64,
)
const A = 1 /** Beside. */
const B = 2",
    )]);
    let program = case.accepted();
    let row = &program.streams[0];
    let fields = row.fields.iter().map(|field| &field.declaration);
    let declarations =
        [&row.declaration].into_iter().chain(fields).chain(program.constants.iter().map(|c| &c.declaration));
    let comments: Vec<_> = declarations
        .map(|declaration| declaration.describe(&l1c::source::SourceMap::new(case.source.clone())).comment)
        .collect();
    assert_eq!(comments, ["One trade,\nas it came.", "In cents.", "Signed.", "", "Beside.", ""]);
}

#[test]
fn a_fingerprint_follows_only_the_routines_own_tokens() {
    let fingerprint = |edit| edited(&[edit]).accepted().routines[0].fingerprint;
    let original = fingerprint(("sum += n", "sum += n"));
    assert_eq!(fingerprint(("sum += n", "\n sum /* all */ += n;")), original);
    assert_eq!(fingerprint(("input row", "const _A = 1  input row")), original);
    assert_ne!(fingerprint(("sum += n", "sum -= n")), original);
    assert_ne!(fingerprint(("sum += n", "sum += 1")), original);
}

#[test]
fn site_numbers_do_not_depend_on_other_items() {
    let last_site = |constant| {
        let program = edited(&[("input row", constant), ("sum += n", "sum += K * 2 + n  sum -= 1")]).accepted();
        program[program.routines[0].body][1].site.number
    };
    assert_eq!(last_site("const K = 1  input row"), last_site("const K: i64 = 1  input row"));
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::with_cases(64) })]

    #[test]
    fn positions_count_characters(characters in prop::collection::vec(prop::sample::select(&['a', 'a', 'é', '€', '𝄞', '\n'][..]), 0..200)) {
        let source = Source::new("case.l1", String::from_iter(characters));
        let mut expected = Position { line: 1, column: 1, ..Position::default() };
        for (offset, character) in source.text().char_indices().chain([(source.text().len(), ' ')]) {
            prop_assert_eq!(source.position(Span::new(offset, offset)), expected);
            expected = match character {
                '\n' => Position { line: expected.line + 1, column: 1, ..expected },
                _ => Position { column: expected.column + 1, ..expected },
            };
        }
    }
}
