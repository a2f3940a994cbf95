//! Each shortcut gives what the general code, or the standard library, gives.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::column::{Column, Decimals};
use super::quick::Cell;
use crate::descriptor::Scalar;
use crate::stream::{MARGIN, Window};
use crate::value::{Bits, Type, Unit};

const INTEGERS: [Scalar; 8] =
    [Scalar::U8, Scalar::U16, Scalar::U32, Scalar::U64, Scalar::I8, Scalar::I16, Scalar::I32, Scalar::I64];

fn general(text: &str, scalar: Scalar, time: Option<Unit>) -> Option<Bits> {
    let column = Column { field: "x", kind: scalar.into(), offset: 0, header: b"x", time, cell: 0 };
    column.read(text.as_bytes(), &mut Decimals::Point).ok()
}

/// Reads the text from among neighbours that must make no difference.
fn quick<T>(text: &str, neighbour: u8, read: impl Fn(Cell) -> Option<T>) -> Option<T> {
    let mut window: Window = [neighbour; _];
    window[MARGIN..][..text.len()].copy_from_slice(text.as_bytes());
    read(Cell { text: &window, start: MARGIN as u16, end: (MARGIN + text.len()) as u16 })
}

fn neighbours() -> impl Strategy<Value = u8> {
    select(b"9.-,Z:\n".as_slice())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 5000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn integers(text in "-?[0-9]{0,22}(\\.0)?|[-0-9./:]{0,5}", index in 0..8usize, neighbour in neighbours()) {
        let scalar = INTEGERS[index];
        let read = quick(&text, neighbour, |cell| cell.integer(scalar).or(cell.whole_float(scalar, b'.')));
        prop_assert!(read.is_none() || read == general(&text, scalar, None));
        if let Ok(number) = text.parse::<i64>() {
            prop_assert_eq!(quick(&text, neighbour, |cell| cell.integer(Scalar::I64)), Some(number as Bits));
        }
    }

    #[test]
    fn floats(text in "-?[0-9]{0,9}\\.?[0-9]{0,9}|-?[0-9]{1,3}\\.[0-9]{13,21}|[0-9]{14,18}[.e][0-9]{0,3}|[-0-9./:e]{0,5}", neighbour in neighbours()) {
        let double = quick(&text, neighbour, |cell| cell.double(b'.')).map(f64::to_bits);
        let single = quick(&text, neighbour, |cell| cell.single(b'.')).map(f32::to_bits);
        let is_plain = text.len() <= 16 && !text.contains('e');
        prop_assert!(double.is_none() && !is_plain || double == text.parse::<f64>().ok().map(f64::to_bits));
        prop_assert!(single.is_none() || single == text.parse::<f32>().ok().map(f32::to_bits));
    }

    #[test]
    fn moments(
        text in "[0-9]{4}-[01][0-9]-[0-3][0-9]([T _][0-2][0-9]:[0-6][0-9]:[0-6][0-9](\\.[0-9]{0,10})?Z?)?",
        neighbour in neighbours(),
    ) {
        let unit = Unit::from_name(b"us").unwrap();
        let read = quick(&text, neighbour, |cell| cell.moment()?.count(unit, Scalar::F64).ok());
        let is_leap_second = text.contains(":60");
        prop_assert!(read.is_none() && is_leap_second || read == general(&text, Scalar::F64, Some(unit)));
    }

    #[test]
    fn integers_print_as_in_std(number in any::<i64>(), shift in 0..64u32) {
        let number: i64 = number >> shift;
        prop_assert_eq!(Type::from(Scalar::I64).show(number as Bits), number.to_string());
    }

    #[test]
    fn floats_with_few_places_print_as_any_other(text in "-?[0-9]{1,9}\\.0{0,6}[0-9]{1,10}") {
        let number = text.parse::<f64>().unwrap();
        let shown = Type::from(Scalar::F64).show(number.to_bits());
        prop_assert_eq!(shown, zmij::Buffer::new().format(number).to_string());
    }
}

#[test]
fn a_double_halfway_between_two_singles_is_not_rounded_twice() {
    // As an `f64` it is exactly halfway, and the tie would go the wrong way.
    let text = "9007199791611905";
    assert_ne!(text.parse::<f64>().unwrap() as f32, text.parse::<f32>().unwrap());
    assert_eq!(quick(text, b',', |cell| cell.single(b'.')), None);
}
