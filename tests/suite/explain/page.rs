//! The page, as headless Chromium shows it.

use serde_json::{Value, json};

use crate::capi::RISK;
use crate::support::Folder;

/// What a test's script can use. It ends by giving its findings to `report`.
const PRELUDE: &str = r##"
    const texts = (selector) => [...document.querySelectorAll(selector)].map((element) => element.textContent.trim());
    const find = (selector) => document.querySelector(selector);
    const click = (selector) => find(selector).dispatchEvent(new MouseEvent("click", {bubbles: true, cancelable: true}));
    const press = (key) => document.activeElement.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
    const inView = (pane) => {
        const [row, view] = [" .lit.cursor", " .rows"].map((part) => find(pane + part).getBoundingClientRect());
        return row.top >= Math.max(view.top, 0) - 1 && row.bottom <= Math.min(view.bottom, innerHeight) + 1
            && view.left >= 0 && view.right <= innerWidth;
    };
    const allInView = () => [...document.querySelectorAll(".pane:has(.lit)")].every((pane) => inView(`#${pane.id}`));
    const report = (seen) => { document.documentElement.textContent = encodeURIComponent(JSON.stringify(seen)); };
"##;

fn explain(folder: &Folder, name: &str, source: &str, options: &[&str]) -> String {
    folder.write(name, source);
    folder.l1c(&["explain", name, "-o", "page.html"]).args(options).run().success();
    folder.read("page.html")
}

/// Opens the page with a script added that acts as a reader would.
fn browse(folder: &Folder, page: &str, script: &str) -> Value {
    browse_in("1280,800", folder, page, script)
}

fn browse_in(window: &str, folder: &Folder, page: &str, script: &str) -> Value {
    let path = folder.write("visit.html", format!("{page}<script>{{{PRELUDE}{script}}}</script>"));
    let flags =
        ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking", "--user-data-dir=profile"];
    let browser = folder.tool("chromium", &flags).args([&format!("--window-size={window}"), "--dump-dom"]).arg(path);
    let document = browser.run().success().stdout;
    let encoded = document.split_once("<html lang=\"en\">").unwrap().1.split_once("</html>").unwrap().0;
    assert!(!encoded.contains('<'), "the script did not get to its report");
    let mut parts = encoded.split('%');
    let mut bytes = parts.next().unwrap().as_bytes().to_vec();
    for part in parts {
        bytes.push(u8::from_str_radix(&part[..2], 16).unwrap());
        bytes.extend(&part.as_bytes()[2..]);
    }
    serde_json::from_slice(&bytes).unwrap()
}

fn strings(value: &Value) -> Vec<&str> {
    value.as_array().unwrap().iter().map(|item| item.as_str().unwrap()).collect()
}

#[test]
fn selecting_a_line_lights_up_its_counterparts() {
    let folder = Folder::new();
    let page = explain(&folder, "risk.l1", RISK, &[]);
    let script = r##"
        const lit = () => Object.fromEntries(
            ["source", "l1", "emitted", "optimised", "machine"].map((id) => [id, texts(`#${id} .lit`)]));
        const colour = () => getComputedStyle(document.querySelector('#machine [data-line="20"]')).backgroundColor;
        const unlit = colour();
        click('#source [data-line="20"]');
        const [cash, changed, shown] = [lit(), colour() != unlit, inView("#machine")];
        press("ArrowUp");
        const above = lit();
        click('#machine [data-line="20"]');
        const back = lit();
        click("svg .window");
        report({cash, changed, shown, above, back, window: lit(), nodes: texts("svg text")});
    "##;
    let seen = browse(&folder, &page, script);
    let has = |when: &str, pane: &str, word: &str| strings(&seen[when][pane]).iter().any(|row| row.contains(word));
    assert_eq!(strings(&seen["cash"]["source"]), ["cash -= price * qty as f64"]);
    assert!(has("cash", "l1", "cash") && !has("cash", "l1", "position"), "{seen}");
    assert!(
        has("cash", "emitted", "mul") && has("cash", "optimised", "mul") && has("cash", "machine", "mulsd"),
        "{seen}"
    );
    assert!(seen["changed"] == true && seen["shown"] == true, "{seen}");

    assert_eq!(strings(&seen["above"]["source"]), ["position += qty"]);
    assert!(has("above", "emitted", "add") && !has("above", "machine", "mulsd"), "{seen}");
    assert_eq!(seen["back"], seen["cash"]);
    assert!(has("window", "source", "window totals"));

    let mut nodes = strings(&seen["nodes"]);
    nodes.sort_unstable();
    assert_eq!(nodes, ["Fill", "book", "breach", "close", "feed", "summary", "totals", "trade", "watch"]);
}

#[test]
fn the_lit_line_is_in_view_for_every_address_click_and_key() {
    let folder = Folder::new();
    let page = explain(&folder, "cruise.l1", include_str!("../../../examples/cruise.l1"), &[]);
    let script = r##"
        const hidden = [];
        const check = (how) => { if (!allInView()) hidden.push(how); };
        const rows = [...document.querySelectorAll("#source [data-line]")];
        for (const row of rows) {
            scrollTo(0, 0);
            location.hash = `#L${row.dataset.line}`;
            dispatchEvent(new Event("hashchange"));
            check(location.hash);
        }
        for (let step = 1; step < rows.length; step++) { press("ArrowUp"); check(`up to ${location.hash}`); }
        const top = location.hash;
        for (const element of document.querySelectorAll(":is(#machine, svg, table) [data-line]")) {
            scrollTo(0, 0);
            element.dispatchEvent(new MouseEvent("click", {bubbles: true, cancelable: true}));
            check(element.outerHTML);
        }
        report({hidden, top, isCut: find("#source .rows").scrollWidth > find("#source .rows").clientWidth});
    "##;
    for window in ["1280,800", "1024,768", "700,600"] {
        assert_eq!(browse_in(window, &folder, &page, script), json!({"hidden": [], "top": "#L1", "isCut": false}));
    }
}

#[test]
fn keys_links_and_the_counter_keep_the_readers_place() {
    let folder = Folder::new();
    let page = explain(&folder, "risk.l1", RISK, &[]);
    let script = r##"
        const stops = [...document.querySelectorAll("button")].filter((it) => it.checkVisibility() && !it.textContent);
        [...document.querySelectorAll('#machine [data-line="20"]')].pop().click();
        const [at, of] = find("#machine .next").textContent.match(/\d+/g);
        const instruction = find("#machine .cursor");
        press("ArrowUp");
        const isNext = find("#machine .cursor").nextElementSibling === instruction;
        click('#source [data-line="20"]');
        click('nav [href="#gates"]');
        const address = location.hash;
        const reached = ["figure .scroll", "#structure div.card .scroll"].map((group) => {
            find(group).focus();
            press("ArrowDown");
            press("Enter");
            return find(`${group} .cursor`).dataset.line === find("#source .lit").dataset.line && allInView();
        });
        report({empty: stops.length, isLast: at === of && of > 1, isNext, address, reached});
    "##;
    let expected =
        json!({"empty": 0, "isLast": true, "isNext": true, "address": "#L20/gates", "reached": [true, true]});
    assert_eq!(browse(&folder, &page, script), expected);
}

#[test]
fn imports_and_several_inputs_are_shown_and_arrows_miss_boxes() {
    let folder = Folder::new();
    folder.write("scale.l1", "// A library.\nfn tripled(x: f64) -> f64 {\n    return x * 3.0\n}\n");
    let name = |n: usize| format!("a{n}{}", "_long".repeat(n % 3));
    let actors: String =
        (0..14).map(|n| format!("actor {} {{ on M(x: f64) {{ emit(out(x)) }} }}\n", name(n))).collect();
    let sends: String = (0..14).map(|n| format!("forward({}, M(x))\n", name(n))).collect();
    let source = format!(
        "import \"scale.l1\"  import std.math
        input row(at: i64, x: f64)  input idle(at: i64) every 5  output out(x: f64)
        leaf feed {{ reads row  process {{ let x = scale.tripled(row.x)\n x = math.exp(x)\n{sends} }} }}
        {actors}core main {{ steps: per row, idle by at }}"
    );
    let page = explain(&folder, "fan.l1", &source, &[]);
    let script = r##"
        const boxes = [...document.querySelectorAll("svg rect")].map((box) => box.getBBox());
        const isInside = ({x, y}) => boxes.some((it) => Math.min(x - it.x, y - it.y, it.x + it.width - x, it.y + it.height - y) > 1);
        const points = (path) => [...Array(100).keys()].map((at) => path.getPointAtLength(path.getTotalLength() * at / 100));
        const crossing = [...document.querySelectorAll("svg path:not(.head)")].filter((path) => points(path).some(isInside));
        click('#source [data-line="4"]');
        const hasLibraryCode = texts("#machine .lit").length > 10;
        click('#source [data-line="1:3"]');
        report({
            crossing: crossing.length, hasLibraryCode, address: location.hash, source: texts("#source .lit"),
            multiplies: texts("#machine .lit").some((row) => row.includes("mul")), hasIdle: texts("svg text").includes("idle"),
            schedule: [texts("#structure h4")[0], ...texts("#structure td.name").slice(0, 2)],
        });
    "##;
    let expected = json!({
        "crossing": 0, "hasLibraryCode": true, "address": "#L1:3", "source": ["return x * 3.0"],
        "multiplies": true, "hasIdle": true,
        "schedule": ["Schedule: a step for each record of row, idle every 5, by at", "feed", "process, for row"],
    });
    assert_eq!(browse(&folder, &page, script), expected);
}

#[test]
fn each_target_shows_its_own_code_and_a_function_that_stays_one_is_lit() {
    let terms = Vec::from_iter((1..40).map(|n| format!("{n}.5 / (x + {n}.0)"))).join(" + ");
    let source = format!(
        "import std.math  input row(x: f64)  output out(y: f64)
        fn series(x: f64) -> f64 {{ return {terms} }}
        actor a {{ on each row {{ emit(out(math.exp(series(row.x)) - series(-row.x))) }} }}"
    );
    let script = r##"
        click('#source [data-line="2"]');
        const divisions = texts("#machine .lit").map((row) => row.split(/ +/)[1]).filter((word) => word.includes("div"));
        report({
            title: texts("#machine .fold")[0], division: divisions[0], count: divisions.length, shown: allInView(),
            isNamed: texts("#machine .label").includes("=== main: series ==="), first: texts("#l1 .run > div")[0],
        });
    "##;
    for (cpu, division) in [("x86-64-v2", "divsd"), ("armv8-a", "fdiv"), ("rv64gc", "fdiv.d")] {
        let folder = Folder::new();
        let page = explain(&folder, "series.l1", &source, &["-Os", "--target-cpu", cpu]);
        let expected = json!({
            "title": cpu, "division": division, "count": 39, "shown": true, "isNamed": true,
            "first": "input row(x: f64)",
        });
        assert_eq!(browse(&folder, &page, script), expected);
    }
}

#[test]
fn source_text_stays_text() {
    let comment = r#"// </div></script><script>document.title = "ran"</script><img src=x> &amp; <!-- " {name}"#;
    let source = RISK.replace("position += qty", &format!("position += qty {comment}"));
    let (folder, name) = (Folder::new(), "<b>&\"risk.l1");
    let page = explain(&folder, name, &source, &["-O0"]);
    let script = r##"report({
        title: document.title,
        source: [...document.querySelectorAll("#source [data-line]")].map((row) => row.textContent).join("\n"),
        foreign: document.querySelectorAll("[src], link, [href]:not([href^='#'])").length,
    })"##;
    let seen = browse(&folder, &page, script);
    assert_eq!(seen["title"], format!("{name}, explained"));
    assert_eq!(seen["source"], source);
    assert_eq!(seen["foreign"], 0);
}

#[test]
fn a_page_of_ten_thousand_lines_finds_its_last_statement() {
    const ACTORS: usize = 100;
    let padding = "\n".repeat(98);
    let items = (0..ACTORS).map(|n| {
        format!(
            "leaf l{n} {{ reads row  process {{ forward(a{n}, M(row.x)) }} }}  \
             pipeline p{n} {{ l{n} -> a{n} }}\n{padding}\
             actor a{n} {{ state {{ sum: i64 }}  on M(x: i64) {{ sum += x * {n} }} }}\n"
        )
    });
    let all = |letter: char| (0..ACTORS).map(|n| format!("{letter}{n}, ")).collect::<String>();
    let core = format!("actors: [{}]  leaves: [{}]  pipelines: [{}]  steps: per row", all('a'), all('l'), all('p'));
    let source = format!("{}input row(x: i64)  core main {{ {core} }}", items.collect::<String>());
    let folder = Folder::new();
    let page = explain(&folder, "many.l1", &source, &["-O0"]);
    let script = r##"
        click('#resources [data-line="10000"]');
        const shown = ["#source", "#l1", "#emitted", "#optimised", "#machine"].every(inView);
        report({shown, nodes: texts("svg text")});
    "##;
    let seen = browse(&folder, &page, script);
    assert_eq!(seen["shown"], true);
    assert!((0..ACTORS).all(|n| strings(&seen["nodes"]).contains(&&*format!("a{n}"))));
}
