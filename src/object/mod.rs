//! ELF, DWARF and the C header.
