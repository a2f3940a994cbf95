//! Static libraries in the format of GNU `ar`, with an index of symbols and without dates or owners.

use object::{Object, ObjectSymbol};

use super::Error;

const MAGIC: &[u8] = b"!<arch>\n";
const HEADER_SIZE: usize = 60;

/// An archive of these ELF objects, each under its file name.
pub fn archive(members: &[(&str, &[u8])]) -> Result<Vec<u8>, Error> {
    let mut symbol_names = Vec::new();
    let mut symbol_members = Vec::new();
    let mut long_names = String::new();
    let mut name_offsets = Vec::new();
    for (index, (name, bytes)) in members.iter().enumerate() {
        let file = object::File::parse(*bytes).map_err(|error| Error(format!("{name}: {error}")))?;
        for symbol in file.symbols().filter(|symbol| symbol.is_global() && !symbol.is_undefined()) {
            symbol_names.extend(symbol.name_bytes().map_err(Error::of)?);
            symbol_names.push(0);
            symbol_members.push(index);
        }
        name_offsets.push(long_names.len());
        long_names += &format!("{}/\n", name.replace(['/', '\n'], "_"));
    }

    let index_size = 4 * (1 + symbol_members.len()) + symbol_names.len();
    let mut end = MAGIC.len() + member_size(index_size) + member_size(long_names.len());
    let mut starts = Vec::new();
    for (_, bytes) in members {
        starts.push(u32::try_from(end).map_err(|_| Error::of("an archive holds at most 4 GiB"))?);
        end += member_size(bytes.len());
    }
    let mut index = (symbol_members.len() as u32).to_be_bytes().to_vec();
    index.extend(symbol_members.iter().flat_map(|&member| starts[member].to_be_bytes()));
    index.extend(symbol_names);

    let mut archive = MAGIC.to_vec();
    append(&mut archive, "/", &index);
    append(&mut archive, "//", long_names.as_bytes());
    for ((_, bytes), name_offset) in members.iter().zip(name_offsets) {
        append(&mut archive, &format!("/{name_offset}"), bytes);
    }
    Ok(archive)
}

fn member_size(contents: usize) -> usize {
    HEADER_SIZE + contents.next_multiple_of(2)
}

fn append(archive: &mut Vec<u8>, name: &str, contents: &[u8]) {
    let (date, owner, group, mode, size) = (0, 0, 0, 644, contents.len());
    archive.extend(format!("{name:<16}{date:<12}{owner:<6}{group:<6}{mode:<8}{size:<10}`\n").bytes());
    archive.extend(contents);
    archive.resize(archive.len().next_multiple_of(2), b'\n');
}
