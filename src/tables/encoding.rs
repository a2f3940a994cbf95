//! The two things that tables are made of.

/// As unsigned LEB128.
pub fn put_number(table: &mut Vec<u8>, number: u64) {
    gimli::leb128::write::unsigned(table, number).expect("a vector takes any bytes");
}

/// With a zero after it.
pub fn put_text(table: &mut Vec<u8>, text: &str) {
    table.extend(text.bytes().filter(|&byte| byte != 0).chain([0]));
}
