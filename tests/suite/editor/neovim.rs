//! The server under a real editor, set up as the manual says.

use std::path::Path;

use crate::support::{Folder, L1C, project, require};

#[test]
fn neovim_shows_errors_jumps_renames_and_formats() {
    let folder = Folder::new();
    let manual = std::fs::read_to_string(project("docs/editors.md")).unwrap();
    let (_, setup) = manual.split_once("```lua\n").unwrap();
    folder.write("init.lua", setup.split_once("```").unwrap().0);
    let monitor = include_str!("monitor.l1");
    folder.write("monitor.l1", monitor.replace("to: home", "to:hoem"));
    folder.write("my lib/geo.l1", include_str!("geo.l1"));
    folder.write("session.lua", include_str!("session.lua"));

    let nvim = require("nvim");
    let path = std::env::join_paths([Path::new(L1C), &nvim].map(|program| program.parent().unwrap())).unwrap();
    let command = folder.command(nvim).env("PATH", path).env("HOME", folder.path());
    command
        .args(["--headless", "-n", "-i", "NONE", "-u", "init.lua", "monitor.l1", "-S", "session.lua"])
        .run()
        .success();
    assert_eq!(folder.read("monitor.l1"), monitor.replace("distance", "gap"));
    assert!(folder.read("my lib/geo.l1").contains("fn gap(from: Point"));
}
