// Lights up everything that comes from one source line. Each such element has the line in `data-line`.
"use strict";

const container = /** @type {HTMLElement} */ (document.getElementById("panes"));
const panes = [...container.querySelectorAll(".pane")];
let selected = 0;

/**
 * @param {Element} pane
 * @param {string} selector
 * @returns {HTMLElement}
 */
function part(pane, selector) {
    return /** @type {HTMLElement} */ (pane.querySelector(selector));
}

/**
 * The first row of each unbroken run of lit rows.
 * @param {Element} pane
 * @returns {Element[]}
 */
function places(pane) {
    return [...pane.querySelectorAll(".lit")].filter((row) => !row.previousElementSibling?.classList.contains("lit"));
}

/**
 * Scrolls a pane, and never the page, to one of its lit places.
 * @param {Element} pane
 * @param {number} index
 */
function show(pane, index) {
    const all = places(pane);
    const next = part(pane, ".next");
    next.dataset.index = String(index);
    next.textContent = all.length > 1 ? `${(index % all.length) + 1} of ${all.length} \u203A` : "";
    if (all.length === 0) return;
    const [rows, row] = [part(pane, ".rows"), all[index % all.length]];
    // A row has no reliable position until its run is laid out.
    row.closest(".run")?.classList.add("visited");
    const view = rows.getBoundingClientRect();
    const top = row.getBoundingClientRect().top - view.top;
    // The foot of the pane may be below the window.
    const height = Math.max(Math.min(view.bottom, innerHeight) - view.top, view.height / 3);
    if (top < 0 || top > height * 0.8) rows.scrollTop += top - height / 3;
}

/**
 * @param {number} line
 * @param {Element | null} chosenIn The pane that the reader is looking at, which stays where it is.
 */
function select(line, chosenIn) {
    selected = line;
    document.querySelectorAll(".lit").forEach((element) => element.classList.remove("lit"));
    document.querySelectorAll(`[data-line="${line}"]`).forEach((element) => element.classList.add("lit"));
    for (const pane of panes) {
        const top = part(pane, ".rows").scrollTop;
        show(pane, 0);
        if (pane === chosenIn) part(pane, ".rows").scrollTop = top;
    }
    history.replaceState(null, "", `#L${line}`);
}

function followAddress() {
    const match = /^#L(\d+)$/.exec(location.hash);
    if (match) select(Number(match[1]), null);
}

document.addEventListener("click", (event) => {
    const target = /** @type {Element} */ (event.target);
    const pane = target.closest(".pane");
    const line = target.closest("[data-line]")?.getAttribute("data-line");
    if (line) {
        if (!pane) container.scrollIntoView({ block: "nearest" });
        select(Number(line), pane);
        container.focus({ preventScroll: true });
    } else if (pane && target.matches(".next")) {
        show(pane, Number(part(pane, ".next").dataset.index) + 1);
    } else if (pane && target.matches(".fold")) {
        target.setAttribute("aria-expanded", String(!pane.classList.toggle("folded")));
        show(pane, 0);
    }
});

container.addEventListener("keydown", (event) => {
    const line = selected + Number(event.key === "ArrowDown") - Number(event.key === "ArrowUp");
    if (line === selected || !document.querySelector(`#source [data-line="${line}"]`)) return;
    event.preventDefault();
    select(line, null);
});

window.addEventListener("hashchange", followAddress);
followAddress();
