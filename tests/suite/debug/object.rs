//! The object file: how it links, what it exports, and the gate that reads it back.

use std::path::Path;

use goblin::elf::Elf;
use l1c::interface::Prefix;
use l1c::l0::Unit;
use l1c::object::{self, Options};

use super::{emitted, risk_with_host};
use crate::support::LEVELS;

const CALLS_OUT: &str = "
    extern fn labs(x: i64) -> i64
    const TABLE: [i64; 3] = [4, -5, 6]
    leaf show { process { emit(labs(TABLE[step()]) + 1) } }
    leaf idle { process { emit(0) } }
    pipeline main { show -> idle }
    core main { leaves: [show, idle]  pipelines: [main]  steps: 3 }";

#[test]
fn objects_link_with_every_linker_into_every_kind_of_output() {
    let folder = risk_with_host("-O2");
    folder.write("table.l1", CALLS_OUT);
    folder.l1c(&["build", "table.l1", "--emit", "obj", "-o", "table.o"]).run().success();
    folder.tool("cc", &["-c", "-fPIC", "host.c"]).run().success();
    for linker in ["bfd", "gold", "lld"] {
        for kind in ["-pie", "-no-pie", "-static", "-shared"] {
            let inputs = ["host.o", "risk.o", "table.o", "-o", "linked", kind, "-Wl,--fatal-warnings,-z,text"];
            let linked = folder.tool("cc", &inputs).arg(format!("-fuse-ld={linker}")).run().success();
            assert_eq!(linked.stderr, "", "{linker} {kind}");
            let bytes = folder.bytes("linked");
            let segments = Elf::parse(&bytes).unwrap().program_headers;
            let stack = segments.iter().find(|segment| segment.p_type == goblin::elf::program_header::PT_GNU_STACK);
            assert!(!stack.unwrap().is_executable(), "{linker} {kind}");
            if kind != "-shared" {
                folder.program("linked").run().success();
            }
        }
    }
}

#[test]
fn only_the_api_is_global() {
    let folder = risk_with_host("-O2");
    folder.console(
        "$ nm --extern-only --format=posix risk.o
        l1_on_fault W [..]
        risk_fault_sites R [..]
        risk_main_finish T [..]
        risk_main_finish_layout_[..] T [..]
        risk_main_init T [..]
        risk_main_init_layout_[..] T [..]
        risk_main_run T [..]
        risk_main_run_layout_[..] T [..]
        risk_main_schema R [..]",
    );
}

#[test]
fn a_renamed_copy_links_beside_the_original() {
    risk_with_host("-O2").console(
        "$ objcopy --redefine-sym risk_main_run=copy_run --keep-global-symbol copy_run risk.o copy.o
        $ cc host.c risk.o copy.o -Wl,--fatal-warnings -o twice && ./twice",
    );
}

#[test]
fn an_archive_has_an_index_and_gives_back_its_members() {
    let folder = risk_with_host("-O2");
    folder.tool("cc", &["-c", "host.c"]).run().success();
    let (host, risk) = (folder.bytes("host.o"), folder.bytes("risk.o"));
    let members = [("host.o", &host[..]), ("a name too long for its header.o", &risk[..])];
    folder.write("libboth.a", object::archive(&members).unwrap());
    folder.console(
        "$ ar t libboth.a
        host.o
        a name too long for its header.o
        $ ar p libboth.a host.o | cmp - host.o
        $ for linker in bfd gold lld; do cc -fuse-ld=$linker -L. -lboth -o both && ./both || exit; done",
    );
    assert!(object::archive(&[("notes.txt", b"no object")]).unwrap_err().to_string().starts_with("notes.txt: "));
}

#[test]
fn stripping_leaves_out_debug_information_and_changes_no_code() {
    for level in LEVELS {
        let folder = risk_with_host(level);
        folder.l1c(&["build", "risk.l1", level, "--strip", "--emit", "obj", "-o", "bare.o"]).run().success();
        folder.l1c(&["build", "risk.l1", level, "--strip", "-o", "bare"]).run().success();
        folder.console(
            "$ readelf --sections --wide bare.o bare | grep -o -E '\\.debug_[a-z]*|\\.eh_frame ' | uniq
            .eh_frame
            $ for name in risk bare; do objcopy -O binary -j .text $name.o $name.text; done; cmp risk.text bare.text",
        );
    }
}

/// A sound object, and what the gate says of it once it is damaged.
struct Specimen {
    unit: Unit,
    prefix: Prefix,
    bytes: Vec<u8>,
}

impl Specimen {
    fn new() -> Specimen {
        let mut unit = emitted(CALLS_OUT);
        for (index, core) in unit.cores.iter_mut().enumerate() {
            l1c::opt::run(core, &unit.interface, index, l1c::opt::Options::default(), &mut |_, _| ()).unwrap();
        }
        let code = l1c::codegen::compile(&unit, Default::default(), true).unwrap();
        let mut specimen = Specimen { unit, prefix: Prefix::of_file(Path::new("table.l1")), bytes: Vec::new() };
        specimen.bytes = object::write(&specimen.unit, &code, &specimen.options()).unwrap();
        specimen
    }

    fn options(&self) -> Options<'_> {
        Options { prefix: &self.prefix, tables: &[], folder: "/", debug: true, descriptor: None, about: b"" }
    }

    fn elf(&self) -> Elf<'_> {
        Elf::parse(&self.bytes).unwrap()
    }

    fn section_index(&self, name: &str) -> usize {
        let elf = self.elf();
        elf.section_headers.iter().position(|section| &elf.shdr_strtab[section.sh_name] == name).unwrap()
    }

    /// Where a section's header is in the file.
    fn header(&self, name: &str) -> usize {
        self.elf().header.e_shoff as usize + 64 * self.section_index(name)
    }

    fn contents(&self, name: &str) -> usize {
        self.elf().section_headers[self.section_index(name)].sh_offset as usize
    }

    /// Where a symbol's entry is in the file.
    fn symbol(&self, name: &str) -> usize {
        let elf = self.elf();
        self.contents(".symtab") + 24 * elf.syms.iter().position(|symbol| &elf.strtab[symbol.st_name] == name).unwrap()
    }

    fn text(&self, text: &str) -> usize {
        self.bytes.windows(text.len()).rposition(|window| window == text.as_bytes()).unwrap()
    }

    fn violations(&self, offset: usize, damage: &[u8]) -> String {
        let mut bytes = self.bytes.clone();
        bytes[offset..][..damage.len()].copy_from_slice(damage);
        object::check(&bytes, &self.unit, &self.options()).join("\n")
    }
}

#[test]
fn the_last_gate_names_each_kind_of_damage() {
    let object = Specimen::new();
    assert_eq!(object.violations(0, &[]), "");
    let far = &u32::MAX.to_le_bytes()[..];
    let (run, code, unwind) =
        (object.symbol("table_main_run"), object.contents(".rela.text"), object.contents(".rela.eh_frame"));
    let damages: [(usize, &[u8], &str); 18] = [
        (0, b"?", "the object does not parse"),
        (18, &[183], "the object is not relocatable x86-64 code"),
        (object.header(".text") + 8, &[7], "section .text is writable"),
        (object.header(".text") + 32, far, "section .text goes past the end of the file"),
        (object.header(".note.GNU-stack") + 8, &[4], "section .note.GNU-stack breaks the rule"),
        (object.text("GNU-stack"), b"x", "section .note.GNU-stack is missing"),
        (object.text("debug_line"), b"x", "section .debug_line is missing"),
        (object.text("labs\0"), b"t", "symbol `tabs` is undefined and no `extern fn`"),
        (run + 4, &[0x02], "symbol `table_main_run` is missing"),
        (object.symbol("l1_on_fault") + 4, &[0x12], "symbol `l1_on_fault` should not be exported in this way"),
        (run + 16, far, "symbol `table_main_run` lies outside its section"),
        (object.symbol("l1_on_fault") + 6, &[object.section_index(".debug_info") as u8, 0, 0, 0], "outside the text"),
        (code, far, "the relocation at .text+0xffffffff lies outside its section"),
        (code + 8, &[1], "would have the loader write to read-only memory"),
        (code + 8, &[10], "has a type that does not belong there"),
        (code + 12, far, "has no symbol"),
        (unwind + 16, far, "points outside its target"),
        (unwind + 16, &[1], "has no unwind entry"),
    ];
    for (offset, damage, wanted) in damages {
        let said = object.violations(offset, damage);
        assert!(said.contains(wanted), "wanted {wanted:?}, but the gate said {said:?}");
    }
}

#[test]
fn the_last_gate_survives_any_damaged_byte_and_refuses_a_cut_file() {
    let object = Specimen::new();
    let tables = object.contents(".symtab")..object.bytes.len();
    let refused = (0..64).chain(tables).filter(|&offset| !object.violations(offset, &[0xF3]).is_empty()).count();
    assert!(refused > 100, "only {refused} damaged bytes were noticed");
    for length in (0..object.bytes.len()).step_by(61) {
        assert!(!object::check(&object.bytes[..length], &object.unit, &object.options()).is_empty(), "{length}");
    }
}
