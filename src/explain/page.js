// Lights up everything that comes from one source line. Each such element has the line in `data-line`.
"use strict";

const container = /** @type {HTMLElement} */ (document.getElementById("panes"));
const panes = [...container.querySelectorAll(".pane")];
/** The columns, tables and diagrams. Each takes one Tab stop, and the arrow keys move within it. */
const GROUPS = ".rows, .scroll";
let selected = "";

/**
 * @param {Element} pane
 * @param {string} selector
 * @returns {HTMLElement}
 */
function part(pane, selector) {
    return /** @type {HTMLElement} */ (pane.querySelector(selector));
}

/**
 * Moves a mark from whatever has it within `scope` to these elements.
 * @param {ParentNode} scope
 * @param {string} name
 * @param {Iterable<Element>} elements
 */
function mark(scope, name, elements) {
    scope.querySelectorAll(`.${name}`).forEach((element) => element.classList.remove(name));
    for (const element of elements) element.classList.add(name);
}

/**
 * The first row of each unbroken run of lit rows.
 * @param {Element} pane
 * @returns {Element[]}
 */
function places(pane) {
    const before = (/** @type {Element} */ row) =>
        row.previousElementSibling ?? row.closest(".run > div:first-child")?.parentElement?.previousElementSibling?.lastElementChild;
    return [...pane.querySelectorAll(".lit")].filter((row) => !before(row)?.classList.contains("lit"));
}

/**
 * Scrolls a column, table or diagram, and never the page, until it shows an element, and puts its cursor there.
 * @param {Element} element
 */
function reveal(element) {
    const group = /** @type {Element} */ (element.closest(GROUPS));
    mark(group, "cursor", [element]);
    element.closest("details")?.setAttribute("open", "");
    // A row has no reliable position until its run and those beside it are laid out.
    const run = element.closest(".run");
    for (const near of [run?.previousElementSibling, run, run?.nextElementSibling]) near?.classList.add("visited");
    const [box, top] = [element.getBoundingClientRect(), group.getBoundingClientRect().top];
    if (box.top < top || box.bottom > top + group.clientHeight) {
        group.scrollTop += box.top - top - Math.max(group.clientHeight - box.height, 0) / 3;
    }
}

/**
 * Shows a lit row of a pane, or else the first, and says which of the line's places it is in.
 * @param {Element} pane
 * @param {Element} [row]
 */
function show(pane, row) {
    const [all, next] = [places(pane), part(pane, ".next")];
    const shown = row ?? all[0];
    const count = all.filter((place) => !(shown.compareDocumentPosition(place) & Node.DOCUMENT_POSITION_FOLLOWING)).length;
    next.dataset.next = String(count % all.length);
    next.textContent = `${count} of ${all.length} \u203A`;
    next.hidden = all.length < 2;
    if (shown) reveal(shown);
}

/**
 * @param {string} line
 * @param {Element} [chosen] What the reader chose it by. Its pane stays with that copy.
 */
function select(line, chosen) {
    selected = line;
    mark(document, "lit", document.querySelectorAll(`[data-line="${line}"]`));
    panes.forEach((pane) => show(pane, chosen && pane.contains(chosen) ? chosen : undefined));
    history.replaceState(null, "", `#L${line}`);
}

/** Brings all the panes into the window, and the keys to one of them. */
function goToPanes(pane = panes[0]) {
    container.scrollIntoView({ block: "nearest" });
    part(pane, ".rows").focus({ preventScroll: true });
}

/**
 * @param {Element} element It has a line.
 */
function choose(element) {
    select(element.getAttribute("data-line") ?? "", element);
    reveal(element);
}

/** An address names a line, a section, or both, as in `#L20/resources`. */
function followAddress() {
    const [address, line, section] = /^#L([\d:]+)(?:\/(\w+))?$/.exec(location.hash) ?? [];
    if (!address) return;
    history.scrollRestoration = "manual";
    select(line);
    history.replaceState(null, "", address);
    if (section) document.getElementById(section)?.scrollIntoView();
    else goToPanes();
}

document.addEventListener("click", (event) => {
    const target = /** @type {Element} */ (event.target);
    const [pane, element] = [target.closest(".pane"), target.closest("[data-line]")];
    if (element) {
        choose(element);
        goToPanes(pane ?? undefined);
    } else if (pane && target.matches(".next")) {
        show(pane, places(pane)[Number(part(pane, ".next").dataset.next)]);
        container.scrollIntoView({ block: "nearest" });
    } else if (pane && target.matches(".fold")) {
        target.setAttribute("aria-expanded", String(!pane.classList.toggle("folded")));
        panes.forEach((each) => show(each, each.querySelector(".lit.cursor") ?? undefined));
    } else if (selected && target.matches("nav a")) {
        event.preventDefault();
        history.pushState(null, "", `#L${selected}/${target.getAttribute("href")?.slice(1)}`);
        followAddress();
    }
});

document.addEventListener("keydown", (event) => {
    const group = /** @type {Element} */ (event.target);
    if (!group.matches(GROUPS)) return;
    const [all, cursor] = [[...group.querySelectorAll("[data-line]")], group.querySelector(".cursor")];
    const at = cursor ? all.indexOf(cursor) : -1;
    const next = all[{ ArrowUp: at - 1, ArrowDown: at + 1, Home: 0, End: all.length - 1, Enter: at }[event.key] ?? -1];
    if (!next) return;
    event.preventDefault();
    choose(next);
    const pane = group.closest(".pane");
    if (pane || event.key === "Enter") goToPanes(pane ?? undefined);
});

document.querySelectorAll(GROUPS).forEach((group) => {
    if (group.querySelector("[data-line]")) group.setAttribute("tabindex", "0");
});
window.addEventListener("hashchange", followAddress);
followAddress();
