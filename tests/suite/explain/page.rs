//! The page, as headless Chromium shows it.

use serde_json::Value;

use crate::capi::RISK;
use crate::support::Folder;

/// What a test's script can use. It ends by giving its findings to `report`.
const PRELUDE: &str = r##"
    const texts = (selector) => [...document.querySelectorAll(selector)].map((element) => element.textContent.trim());
    const find = (selector) => document.querySelector(selector);
    const click = (selector) => find(selector).dispatchEvent(new MouseEvent("click", {bubbles: true}));
    const inView = (pane) => {
        const [row, view] = [" .lit", " .rows"].map((part) => find(pane + part).getBoundingClientRect());
        return row.top >= view.top && row.bottom <= view.bottom;
    };
    const report = (seen) => { document.documentElement.textContent = encodeURIComponent(JSON.stringify(seen)); };
"##;

fn explain(folder: &Folder, name: &str, source: &str, options: &[&str]) -> String {
    folder.write(name, source);
    folder.l1c(&["explain", name, "-o", "page.html"]).args(options).run().success();
    folder.read("page.html")
}

/// Opens the page with a script added that acts as a reader would.
fn browse(folder: &Folder, page: &str, script: &str) -> Value {
    let path = folder.write("visit.html", format!("{page}<script>{{{PRELUDE}{script}}}</script>"));
    let flags =
        ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking", "--user-data-dir=profile"];
    let browser = folder.tool("chromium", &flags).args(["--window-size=1600,900", "--dump-dom"]).arg(path);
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
        document.getElementById("panes").dispatchEvent(new KeyboardEvent("keydown", {key: "ArrowUp"}));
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
