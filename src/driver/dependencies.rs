//! What a build read, as a rule for Make. Ninja and CMake read the same form.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::Error;

/// Each import also gets an empty rule of its own, so that Make goes on once the file is gone.
pub fn rule<'a>(
    outputs: impl Iterator<Item = &'a Path>,
    inputs: impl Iterator<Item = &'a Path>,
    imports: impl Iterator<Item = &'a Path>,
) -> Result<Vec<u8>, Error> {
    let (outputs, inputs, imports) = (words(outputs)?, words(inputs)?, words(imports)?);
    if outputs.is_empty() {
        return Err(Error::usage("`--dep-file` needs an output that is a file".into(), "name one with `-o`"));
    }
    let mut rule = [outputs.join(&b' '), [inputs, imports.clone()].concat().join(&b' ')].join(&b": "[..]);
    rule.push(b'\n');
    rule.extend(imports.iter().flat_map(|import| [import, &b":\n"[..]].concat()));
    Ok(rule)
}

fn words<'a>(paths: impl Iterator<Item = &'a Path>) -> Result<Vec<Vec<u8>>, Error> {
    paths.map(word).collect()
}

/// A path in which nothing is special to Make.
fn word(path: &Path) -> Result<Vec<u8>, Error> {
    let mut word = Vec::new();
    for &byte in path.as_os_str().as_bytes() {
        match byte {
            b' ' | b'#' | b':' | b'*' | b'?' | b'[' => word.push(b'\\'),
            b'$' => word.push(b'$'),
            b'\n' | b'\r' | b'\t' | b';' | b'=' | b'|' | b'%' | b'\\' => {
                let text = format!("Make has no way to name `{}`, with its {:?}", path.display(), char::from(byte));
                return Err(Error::usage(text, "rename the file, or build without `--dep-file`"));
            }
            _ => {}
        }
        word.push(byte);
    }
    Ok(word)
}
