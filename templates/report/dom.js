// What every view is made with. Text only ever enters the page as a text node.

const byId = (id) => document.getElementById(id);
const thousands = (number) => number.toLocaleString("en-US");
const plural = (count, noun) => `${thousands(count)} ${noun}${count === 1 ? "" : "s"}`;
const distinct = (values) => [...new Set(values)];
const joined = (nodes, between) => nodes.flatMap((node, index) => (index ? [between, node] : [node]));

function grouped(items, key) {
  const groups = new Map();
  for (const item of items) {
    const own = key(item);
    if (!groups.get(own)?.push(item)) groups.set(own, [item]);
  }
  return groups;
}

// `attributes` may be just a class name.
function filled(node, attributes, children) {
  const given = typeof attributes === "string" ? { class: attributes } : attributes;
  for (const [name, value] of Object.entries(given)) if (value !== "") node.setAttribute(name, value);
  node.append(...children.filter(Boolean));
  return node;
}

const element = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const badge = (status) => element("span", `badge ${status}`, status);

function address(view, filters) {
  return `#${view}?${new URLSearchParams(Object.entries(filters).filter(([, value]) => value))}`;
}

const link = (view, filters, ...children) => element("a", { href: address(view, filters) }, ...children);

function table(className, heads, rows) {
  const head = element("tr", "", ...heads.map((text) => element("th", { scope: "col" }, text)));
  return element("table", className, element("thead", "", head), element("tbody", "", ...rows));
}

function definitions(className, figures) {
  const pairs = Object.entries(figures).filter(([, value]) => value).map(([name, value]) =>
    element("div", "", element("dt", "", name), element("dd", "", value)));
  return pairs.length && element("dl", className, ...pairs);
}

// Fills a <select>. `any` names the choice of no filter, if there is one.
function offer(select, choices, chosen, any = "all") {
  const values = distinct([...choices, chosen]).filter(Boolean);
  const options = values.map((value) => new Option(value, value));
  select.replaceChildren(...(any ? [new Option(any, "")] : []), ...options);
  select.disabled = !values.length;
  select.value = chosen;
}

function resolutionText(resolution) {
  if (!resolution) return "exact";
  if (resolution >= 1) return "100%+";
  return resolution >= 1e-3 ? `${Number((100 * resolution).toPrecision(2))}%` : resolution.toExponential(1);
}

async function copy(button) {
  const code = button.previousElementSibling;
  try {
    await navigator.clipboard.writeText(code.textContent);
    button.textContent = "Copied";
  } catch {
    // There is no clipboard API over plain HTTP, which many CI servers use.
    getSelection().selectAllChildren(code);
    button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), 1500);
}
