//! The portable code gives what this processor's vectors give.

use proptest::prelude::*;

use super::{portable, vectors};
use crate::memory::chunk;

proptest! {
    #![proptest_config(crate::seeded(5000))]

    #[test]
    fn reading(text in "[0-9]{17}|[0-9./:]{3}[0-9]{0,14}[./:é][0-9]{14}", count in 0..=16usize, negative: bool) {
        let text: &[u8; 17] = chunk(text.as_bytes(), 0);
        let (early, late) = (chunk(text, 0), chunk(text, 1));
        let picks = [[0, 1, 2, 3, 5, 6, 8, 9, 128, 128, 128, 128, 128, 128, 128, 128], [128; 16]];
        prop_assert_eq!(portable::equal(early, late), vectors::equal(early, late));
        prop_assert_eq!(portable::below(late, b'0'), vectors::below(late, b'0'));
        prop_assert_eq!(portable::digits(late, count), vectors::digits(late, count));
        prop_assert_eq!(portable::pairs([early, late], &picks), vectors::pairs([early, late], &picks));
        prop_assert_eq!(portable::decimal(text, count, b'.', negative), vectors::decimal(text, count, b'.', negative));
    }

    #[test]
    fn spelling(number in 0..10u64.pow(16), shift in 0..56u32, zeros in 0..12u32) {
        let number: u64 = (number >> shift) / 10u64.pow(zeros) * 10u64.pow(zeros);
        let used = |(text, length): ([u8; 16], usize)| text[..length].to_vec();
        prop_assert_eq!(used(portable::spell(number)), used(vectors::spell(number)));
        prop_assert_eq!(portable::spell_with_places(number).map(used), vectors::spell_with_places(number).map(used));
    }
}
