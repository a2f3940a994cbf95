//! Each shortcut gives what the general code, or the standard library, gives.

use proptest::prelude::*;
use proptest::sample::select;

use super::quick::Cell;
use crate::buffer::{MARGIN, Window};
use crate::descriptor::{Scalar, Unit};
use crate::memory::Bits;
use crate::moment::Moment;
use crate::value::Element;

const INTEGERS: [Scalar; 8] =
    [Scalar::U8, Scalar::U16, Scalar::U32, Scalar::U64, Scalar::I8, Scalar::I16, Scalar::I32, Scalar::I64];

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
    #![proptest_config(crate::seeded(5000))]

    #[test]
    fn integers(text in "-?[0-9]{0,22}(\\.0)?|[-0-9./:]{0,5}", index in 0..8usize, neighbour in neighbours()) {
        let scalar = INTEGERS[index];
        let read = quick(&text, neighbour, |cell| cell.integer(scalar).or(cell.whole_float(scalar, b'.')));
        prop_assert!(read.is_none() || read == Element::Scalar(scalar).parse(text.as_bytes()).ok());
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
        text in "[0-9]{4}(-[01][0-9]-|/0[0-9][/.])[0-3][0-9]([T _][0-2][0-9]:[0-6][0-9]:[0-6][0-9](\\.[0-9]{0,10})?(Z| UTC|[-+][01][0-9]:[036]0)?)?",
        neighbour in neighbours(),
    ) {
        let read = quick(&text, neighbour, |cell| cell.moment());
        let is_leap_second = text.contains(":60");
        prop_assert!(read.is_none() && is_leap_second || read == Moment::parse(text.as_bytes()));
    }

    #[test]
    fn units(text in "-?[0-9]{1,19}(\\.[0-9]{1,10})?", exponent in 0..4u32, neighbour in neighbours()) {
        let unit = Unit(1000u32.pow(exponent));
        let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
        let scaled = format!("{whole}{fraction:0<10}").parse::<i128>().unwrap() * i128::from(unit.0);
        let exact = i64::try_from(scaled / 10i128.pow(10)).ok().filter(|_| scaled % 10i128.pow(10) == 0).map(|n| n as Bits);
        prop_assert_eq!(Element::Duration(Some(unit)).parse(text.as_bytes()).ok(), exact);
        let read = quick(&text, neighbour, |cell| cell.units(unit, b'.'));
        prop_assert!(read == exact || read.is_none() && fraction.ends_with('0'));
    }

    #[test]
    fn texts(text in "[a-c]{0,20}|[a \"'\0]{0,5}", capacity in 1..20usize, neighbour in neighbours()) {
        let read = quick(&text, neighbour, |cell| {
            let mut out = vec![b'?'; capacity];
            cell.text(&mut out).map(|()| String::from_utf8(out).unwrap())
        });
        let is_plain = text.trim() == text && !text.starts_with('\'') && !text.contains(['"', '\0']);
        prop_assert_eq!(read, (is_plain && (1..=capacity).contains(&text.len())).then(|| format!("{text:\0<capacity$}")));
    }

    #[test]
    fn times_and_durations_read_back(nanoseconds: i64, shift in 0..64u32, zeros in 0..10u32, exponent in 0..4u32) {
        let bits = ((nanoseconds >> shift) / 10i64.pow(zeros) * 10i64.pow(zeros)) as Bits;
        for element in [Element::Time(None), Element::Duration(None), Element::Time(Some(Unit(1000u32.pow(exponent))))] {
            prop_assert_eq!(element.parse(element.show(bits).as_bytes()), Ok(bits));
        }
    }

    #[test]
    fn integers_print_as_in_std(number in any::<i64>(), shift in 0..64u32) {
        let number: i64 = number >> shift;
        prop_assert_eq!(Element::Scalar(Scalar::I64).show(number as Bits), number.to_string());
    }

    #[test]
    fn floats_of_any_length_print_whole(bits: u64, digits in 0..17usize) {
        let number: f64 = format!("{:.digits$e}", f64::from_bits(bits)).parse().unwrap();
        let single = (number % 1e9) as f32;
        prop_assert_eq!(Element::Scalar(Scalar::F64).show(number.to_bits()), zmij::Buffer::new().format(number).to_string());
        prop_assert_eq!(Element::Scalar(Scalar::F32).show(single.to_bits().into()), zmij::Buffer::new().format(single).to_string());
    }

    #[test]
    fn floats_with_few_places_print_as_any_other(text in "-?[0-9]{1,9}\\.0{0,6}[0-9]{1,10}") {
        let number = text.parse::<f64>().unwrap();
        let shown = Element::Scalar(Scalar::F64).show(number.to_bits());
        prop_assert_eq!(shown, zmij::Buffer::new().format(number).to_string());
    }
}

#[test]
fn a_duration_has_separators_where_a_literal_may() {
    let read = |text: &str| Element::Duration(None).parse(text.as_bytes()).ok();
    assert_eq!(["1_000ms", "0.000_5s", "2_us"].map(read), [1_000_000_000, 500_000, 2000].map(Some));
    assert_eq!(["_1s", "1._5s", "1__0s"].map(read), [None; 3]);
}

#[test]
fn a_double_halfway_between_two_singles_is_not_rounded_twice() {
    // As an `f64` it is exactly halfway, and the tie would go the wrong way.
    let text = "9007199791611905";
    assert_ne!(text.parse::<f64>().unwrap() as f32, text.parse::<f32>().unwrap());
    assert_eq!(quick(text, b',', |cell| cell.single(b'.')), None);
}
