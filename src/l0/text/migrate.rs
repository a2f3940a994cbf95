//! Rewrites a unit of version 1 as one of version 2, line for line.
//!
//! Version 1 had one file, no table of fault sites, enums of `u8` that count from 0, params that are one scalar, and
//! types that are a scalar with lengths.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};

use super::cursor::{Cursor, Result};
use super::spelling;
use crate::interface::{Element, EnumId, FaultSite, Shape, SourceFile};
use crate::scalar::{Bits, Scalar};

#[derive(Deserialize)]
enum OldElement {
    Scalar(Scalar),
    Enum(EnumId),
}

#[derive(Deserialize)]
struct OldShape {
    element: OldElement,
    lengths: Vec<u32>,
}

impl From<OldElement> for Element {
    fn from(old: OldElement) -> Element {
        match old {
            OldElement::Scalar(scalar) => Element::Scalar(scalar),
            OldElement::Enum(id) => Element::Enum(id, Scalar::U8),
        }
    }
}

impl OldShape {
    fn upgrade(self) -> Option<Shape> {
        let wrap = |item, &length| Shape::Array(Arc::new(item), length);
        let is_shallow = self.lengths.len() < Shape::MAX_DEPTH as usize;
        is_shallow.then(|| self.lengths.iter().rfold(Element::from(self.element).into(), wrap))
    }
}

/// The new lines, each with the number of the line that it comes from.
pub fn from_version_1(lines: &[Cursor]) -> Result<Vec<(u32, String)>> {
    let mut upgraded = Vec::with_capacity(lines.len() + 2);
    for &start in lines {
        let mut line = start;
        let mut add = |text: String| upgraded.push((start.line, text));
        let word = line.word("a word", Some).unwrap_or_default();
        match word {
            "source" | "enum" | "stream" | "param" | "core" if line.sees("{") => {
                let mut item: Value = line.json()?;
                if word == "source" {
                    let path = item["path"].as_str().unwrap_or_default().to_owned();
                    add(format!("file {}", spelling::json(&SourceFile { path, embedded_text: None })));
                    add(format!("fault_site {}", spelling::json(&FaultSite::default())));
                }
                if upgrade_item(word, &mut item).is_none() {
                    return start.error(format!("this is no `{word}` of version 1"));
                }
                add(format!("{word} {item} {}", line.rest()));
            }
            "parameter" | "local" | "outer" if line.sees("\"") => add(upgrade_variable(start, line)?),
            _ => add(start.rest().to_owned()),
        }
    }
    Ok(upgraded)
}

fn upgrade_item(word: &str, item: &mut Value) -> Option<()> {
    match word {
        "enum" => {
            for (number, member) in item.get_mut("members")?.as_array_mut()?.iter_mut().enumerate() {
                *member = json!({ "name": member, "number": number });
            }
            item["scalar"] = json!(Scalar::U8);
        }
        "stream" => upgrade_fields(item)?,
        "param" => {
            let scalar = upgrade_field(item.get_mut("field")?)?.element()?.scalar();
            let bits: Bits = item.get("default")?.as_u64().filter(|&bits| scalar.wrap(bits) == bits)?;
            item["default"] = json!(bits.to_le_bytes()[..scalar.size() as usize]);
        }
        "core" => {
            item.get_mut("actors")?.as_array_mut()?.iter_mut().try_for_each(upgrade_fields)?;
            if let Some(element) = item.pointer_mut("/output/element") {
                *element = json!(Element::from(OldElement::deserialize(&*element).ok()?));
            }
        }
        _ => {}
    }
    Some(())
}

fn upgrade_fields(owner: &mut Value) -> Option<()> {
    owner.get_mut("fields")?.as_array_mut()?.iter_mut().try_for_each(|field| upgrade_field(field).map(drop))
}

fn upgrade_field(field: &mut Value) -> Option<Shape> {
    let shape = OldShape::deserialize(field.get("shape")?).ok()?.upgrade()?;
    field["shape"] = json!(shape);
    Some(shape)
}

/// `line` is what follows the variable's kind. Its type, if it has one, comes last.
fn upgrade_variable(start: Cursor, mut line: Cursor) -> Result<String> {
    line.json::<String>()?;
    line.expect("line").and_then(|()| line.number::<u32>())?;
    if line.eat("memory") {
        line.eat("%");
        line.name()?;
        line.expect("[").and_then(|()| line.number::<u32>()).and_then(|_| line.expect("]"))?;
    } else if line.eat("constant") {
        line.number::<Bits>()?;
    } else {
        return Ok(start.rest().to_owned());
    }
    let kept = &start.rest()[..start.rest().len() - line.rest().len()];
    let element = match line.eat("enum") {
        true => OldElement::Enum(line.id()?),
        false => OldElement::Scalar(line.word("a type", Scalar::from_name)?),
    };
    let mut lengths = Vec::new();
    while line.eat("[") {
        lengths.push(line.number()?);
        line.expect("]")?;
    }
    let Some(shape) = (OldShape { element, lengths }).upgrade() else { return line.error("the array is too deep") };
    Ok(format!("{kept} {} {}", spelling::json(&shape), line.rest()))
}
