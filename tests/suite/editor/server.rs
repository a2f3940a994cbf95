//! `l1c lsp`, over its pipes.

use std::fs;

use insta::assert_snapshot;
use serde_json::{Value, json};

use super::client::Client;
use crate::support::{files_under, project};

const MAIN: &str = "monitor.l1";
const LIBRARY: &str = "my lib/geo.l1";
const MONITOR: &str = include_str!("monitor.l1");
const GEO: &str = include_str!("geo.l1");
const OTHER: &str =
    "import \"my lib/geo.l1\" (distance, Point)\nconst D = distance(Point(north: 4, east: 3), to: Point())\n";

fn client() -> Client {
    let mut client = Client::new(&[(MAIN, MONITOR), (LIBRARY, GEO), ("other.l1", OTHER)]);
    assert_eq!(client.open(MAIN), [] as [Value; 0]);
    client
}

fn each(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The answer at each place of the main file.
fn answers(method: &str, places: &[&str], show: impl Fn(&Client, Value) -> String) -> String {
    let mut client = client();
    let params = json!({ "context": { "includeDeclaration": true } });
    let mut answer =
        |place| client.ask(method, MAIN, place, params.clone()).map(|answer| show(&client, answer)).unwrap();
    places.iter().map(|place| format!("──── {place}\n{}\n", answer(place))).collect()
}

/// The answer while each text is being typed, in place of the statement that adds to `total`.
fn while_typing(method: &str, typed: &[&str], show: impl Fn(Value) -> String) -> String {
    let mut client = client();
    let mut answer = |typed: &str| {
        client.edit(MAIN, &MONITOR.replace("total += fix.count", &format!("/**/ {}", typed.replace('‸', ""))));
        show(client.ask(method, MAIN, &format!("/**/ {typed}"), json!({})).unwrap())
    };
    typed.iter().map(|typed| format!("──── {typed}\n{}\n", answer(typed))).collect()
}

#[test]
fn hover() {
    let places = [
        "f64, DEP‸TH",
        "> ‸radius",
        "next(range‸)",
        "geo.dis‸tance",
        "= ‸geo.",
        "home: geo.‸Point",
        "farthest.‸next",
        "fix.‸count",
        "alarm, ‸Raise",
        "‸Zone.Outside",
        "each ‸fix",
        "‸assert",
        "‸state",
    ];
    assert_snapshot!(answers("hover", &places, |_, hover| text(&hover["contents"]["value"]).into()));
}

#[test]
fn definition() {
    let places = [
        "next(ra‸nge)",
        "geo.‸distance",
        "‸to: home",
        "my ‸lib",
        "farthest.‸next",
        "view.‸total",
        "readers(‸show",
        "alarm, ‸Raise",
        "Zone.‸Outside",
    ];
    assert_snapshot!(answers("definition", &places, |client, found| client.show(&found["uri"], &found["range"])));
}

#[test]
fn references_reach_libraries_and_their_other_importers() {
    let places = ["‸total: u32", "geo.‸distance", "‸to: home", "let ‸worst", "input  ‸fix"];
    let show =
        |client: &Client, found: Value| each(&found).map(|it| client.show(&it["uri"], &it["range"]) + "\n").collect();
    assert_snapshot!(answers("references", &places, show));
}

#[test]
fn symbols() {
    fn tree(symbols: &Value, indent: &str) -> String {
        let lines = |it: &Value| {
            format!("{indent}{} │ {}\n{}", text(&it["name"]), text(&it["detail"]), tree(&it["children"], "  "))
        };
        each(symbols).map(lines).collect()
    }
    assert_snapshot!(answers("documentSymbol", &["‸"], |_, symbols| tree(&symbols, "")));
}

#[test]
fn completion() {
    let typed = [
        "home.‸",
        "let a = fix.position.no‸",
        "let a = fix.‸",
        "farthest.‸",
        "let a = geo.‸",
        "if Zone.‸ {",
        "let a = f32.‸",
        "forward(alarm, ‸",
        "let a: ‸",
        "emit(breach(‸",
        "if true { let hidden = 1 } for i in 0..4 { ‸ }",
        "// home.‸",
        "let a = 1 <‸= 2",
        "} ‸\n on Other {",
    ];
    let labels = |items: Value| Vec::from_iter(each(&items).take(14).map(|item| text(&item["label"]))).join(" ");
    assert_snapshot!(while_typing("completion", &typed, labels));
}

#[test]
fn signature_help() {
    let typed = [
        "let a = geo.distance(home, ‸",
        "let a = geo.distance(geo.Point(1, 2), geo.Point(north: ‸))",
        "farthest.next([1, 2‸",
        "forward(alarm, Raise(fix.at, ‸))",
        "emit(breach(‸))",
        "let a = clamp(1, (2 + ‸",
    ];
    assert_snapshot!(while_typing("signatureHelp", &typed, |help| {
        let signature = &help["signatures"][0];
        let active = &signature["parameters"][help["activeParameter"].as_u64().unwrap() as usize]["label"];
        let (label, [start, end]) = (text(&signature["label"]), [0, 1].map(|at| active[at].as_u64().unwrap() as usize));
        format!("{}«{}»{}", &label[..start], &label[start..end], &label[end..])
    }));
}

#[test]
fn a_syntax_error_hides_no_other_and_fixes_mend_both() {
    let mut client = client();
    let broken = MONITOR.replace("let worst", "var worst").replace("to: home", "to: hoem");
    let codes: Vec<Value> = client.edit(MAIN, &broken).iter().map(|found| found["code"].clone()).collect();
    assert_eq!(codes, ["syntax", "name"]);
    for title in ["Replace `var` with `let`", "Replace `hoem` with `home`"] {
        let action = client.ask("codeAction", MAIN, "‸", json!({})).unwrap()[0].take();
        assert_eq!(action["title"], title);
        client.edit(MAIN, &client.applied(MAIN, &action["edit"]["changes"][client.uri(MAIN)]));
    }
    assert_eq!(client.applied(MAIN, &json!([])), MONITOR);
}

#[test]
fn an_unsaved_library_is_what_its_importers_see() {
    let mut client = client();
    assert_eq!(client.edit(LIBRARY, &GEO.replace("from.east", "from.west")).len(), 1);
    let [error] = &client.diagnostics(MAIN, None)[..] else { panic!() };
    let related = &error["relatedInformation"][0]["location"];
    assert!(client.show(&json!(client.uri(MAIN)), &error["range"]).contains("«import \"my lib/geo.l1\"»"));
    assert!(client.show(&related["uri"], &related["range"]).contains("from.«west»"));

    client.notify("textDocument/didClose", json!({ "textDocument": { "uri": client.uri(LIBRARY) } }));
    assert_eq!(client.diagnostics(MAIN, None), [] as [Value; 0]);
}

#[test]
fn renaming_reaches_every_file_and_generics_that_nothing_calls() {
    let mut client = client();
    client.open(LIBRARY);
    let changes = client.ask("rename", LIBRARY, "‸east: f64", json!({ "newName": "x" })).unwrap()["changes"].take();
    assert_eq!(
        client.applied(LIBRARY, &changes[client.uri(LIBRARY)]),
        GEO.replace("east", "x").replace("xmost", "eastmost")
    );
    assert_eq!(client.applied("other.l1", &changes[client.uri("other.l1")]), OTHER.replace("east", "x"));

    let changes = client.ask("rename", MAIN, "geo.‸distance", json!({ "newName": "gap" })).unwrap()["changes"].take();
    for (name, text) in [(MAIN, MONITOR), (LIBRARY, GEO), ("other.l1", OTHER)] {
        assert_eq!(client.applied(name, &changes[client.uri(name)]), text.replace("distance", "gap"));
    }
}

#[test]
fn renaming_refuses_to_change_a_meaning() {
    let mut client = client();
    client.edit("hiding.l1", "fn f(a: i64) -> i64 { let b = 1  return a + b }");
    client.edit(LIBRARY, &format!("{GEO}fn up<T>(p: T) -> f64 {{ return p.north }}"));
    let cases = [
        (MAIN, "let ‸range", "match"),
        (MAIN, "let ‸range", "total"),
        (MAIN, "farthest.‸next", "push"),
        (MAIN, "= ‸geo.", "g"),
        (MAIN, "‸state", "s"),
        ("hiding.l1", "let ‸b", "a"),
        (LIBRARY, "‸north: f64", "y"),
    ];
    let folder = client.folder.path().display().to_string();
    let refusal = |(file, place, name)| {
        let why = client.ask("rename", file, place, json!({ "newName": name })).unwrap_err();
        format!("{place} to {name}: {}\n", why.replace(&folder, "…"))
    };
    assert_snapshot!(cases.map(refusal).concat());
}

#[test]
fn hints_show_the_checks_that_remain_and_the_remarks() {
    let mut client = Client::new(&[]);
    let program = "input row(a: u8, b: i64)\noutput out(y: i64)\nactor sum {\n\
                   on each row { emit(out((row.a as i64 + 1) * row.b)) }\n}";
    client.edit(MAIN, program);
    let hints = client.ask("inlayHint", MAIN, "‸", json!({})).unwrap();
    let (checks, remarks): (Vec<_>, Vec<_>) = each(&hints).partition(|hint| text(&hint["label"]).ends_with('?'));
    let [check] = checks[..] else { panic!("{hints}") };
    let place = client.show(&json!(client.uri(MAIN)), &json!({ "start": check["position"], "end": check["position"] }));
    assert!(check["label"] == "overflow?" && place.contains("+ 1) *«» row.b"), "{place}");
    assert!(remarks.iter().any(|remark| text(&remark["label"]).contains("vectorised")), "{hints}");
}

#[test]
fn formatting_needs_sound_syntax() {
    let mut client = client();
    client.edit(MAIN, &MONITOR.replace(" = ", "="));
    let edits = client.ask("formatting", MAIN, "‸", json!({})).unwrap();
    assert_eq!(client.applied(MAIN, &edits), MONITOR);
    client.edit(MAIN, "const  A=");
    assert_eq!(client.ask("formatting", MAIN, "‸", json!({})), Ok(Value::Null));
}

#[test]
fn bad_requests_get_errors_and_the_server_goes_on() {
    let mut client = client();
    let hover = |uri: String, position| json!({ "textDocument": { "uri": uri }, "position": position });
    client.request("workspace/unknown", Value::Null).unwrap_err();
    client.request("textDocument/hover", hover(client.uri(MAIN), json!("nowhere"))).unwrap_err();
    let far = json!({ "line": 9999, "character": 9999 });
    client.request("textDocument/hover", hover(client.uri("closed.l1"), far.clone())).unwrap_err();
    assert_eq!(client.request("textDocument/hover", hover(client.uri(MAIN), far)), Ok(Value::Null));
    assert!(client.shut_down());
}

/// Every prefix is checked, and the requests take turns.
#[test]
fn every_prefix_of_the_examples_is_answered() {
    const METHODS: [&str; 9] = [
        "completion",
        "hover",
        "signatureHelp",
        "definition",
        "documentHighlight",
        "documentSymbol",
        "codeAction",
        "formatting",
        "inlayHint",
    ];
    let mut client = client();
    let examples = files_under(&project("examples"), "l1").into_iter().map(|path| fs::read_to_string(path).unwrap());
    for program in examples.chain([MONITOR.into(), GEO.into()]) {
        for (turn, (end, _)) in program.char_indices().enumerate() {
            let prefix = &program[..end];
            client.edit(MAIN, prefix);
            let method = if prefix.ends_with('.') { "completion" } else { METHODS[turn % METHODS.len()] };
            let answer = client.ask(method, MAIN, &format!("{prefix}‸"), json!({}));
            answer.unwrap_or_else(|why| panic!("{method}: {why}, after:\n{prefix}"));
        }
    }
}
