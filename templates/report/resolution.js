// How small an error each operator's checks would catch, by dtype.

const [WEAK, BLUNT] = [0.01, 0.1]; // the second as in opgate/checks/resolution.py
const COMPARING = ["forward", "gradient", "distribution"];
const NONE_PASSED = Infinity;

// Of some rows of one operator: the median case and the sharpest, each of its weakest call. The
// sharpest alone would flatter, since one trivial case may be exact. The result is null if no case
// says anything about values, as when all are empty.
function resolutionAmong(records, rows) {
  const telling = rows.filter((row) => records.resolutionOf(row) !== null);
  if (!telling.length) {
    const wrong = rows.some((row) => !["passed", "skipped"].includes(records.statusOf(row)));
    return wrong ? { typical: NONE_PASSED, best: NONE_PASSED } : null;
  }
  const calls = [...grouped(telling, (row) => records.groups[records.group[row]].call).values()]
    .map((own) => Float64Array.from(own, (row) => records.resolutionOf(row)).sort());
  return {
    typical: Math.max(...calls.map((sorted) => sorted[sorted.length >> 1])),
    best: Math.max(...calls.map((sorted) => sorted[0])),
  };
}

function rowsOf(groups) {
  const rows = [];
  for (const { start, end } of groups) for (let row = start; row < end; row++) rows.push(row);
  return rows;
}

// A line for each operator and check of a target, with the resolution in each dtype.
function resolutionLines(records, target) {
  records.lines ??= new Map();
  if (records.lines.has(target)) return records.lines.get(target);
  const groups = records.groupsWith({ target }).filter(({ check }) => COMPARING.includes(check));
  const lines = [...grouped(groups, ({ op, check }) => `${check} ${op}`).values()].map((own) => {
    const byDtype = [...grouped(rowsOf(own), (row) => records.dtypeOf(row))];
    const cells = new Map(byDtype.map(([dtype, rows]) => [dtype, resolutionAmong(records, rows)])
      .filter(([dtype, found]) => dtype !== NO_DTYPE && found !== null));
    const most = (key) => Math.max(0, ...[...cells.values()].map((found) => found[key]).filter(Number.isFinite));
    return { ...own[0], cells, typical: most("typical"), best: most("best") };
  }).filter(({ cells }) => cells.size).sort((a, b) => b.typical - a.typical || b.best - a.best);
  records.lines.set(target, lines);
  return lines;
}

function weakChecks(lines) {
  const cells = lines.flatMap((line) => [...line.cells.values()].map((found) => found.typical));
  const weak = cells.filter((found) => found > WEAK && found !== NONE_PASSED).length;
  const failing = cells.filter((found) => found === NONE_PASSED).length;
  return `In ${thousands(weak)} of ${plural(cells.length, "combination")} of operator, check and dtype, ` +
    `a typical case would miss a 1% error.${failing ? ` In ${thousands(failing)} more, no case with values passes.` : ""}`;
}

function resolutionCell(found, filters) {
  if (!found) return element("td", "");
  const { typical, best } = found;
  const state = typical === NONE_PASSED ? "known" : typical > BLUNT ? "blunt" : typical > WEAK ? "weak" : "sharp";
  const href = address("cases", { ...filters, order: state === "known" ? "" : "resolution" });
  return element("td", "", element("a", { class: `cell ${state}`, href, "data-dtype": filters.dtype },
    element("span", "typical", state === "known" ? "none" : resolutionText(typical)),
    typical > WEAK && best < typical && element("small", "best", `best ${resolutionText(best)}`)));
}

class ResolutionView {
  constructor(section, records) {
    Object.assign(this, { records, form: section.querySelector("form"), place: section.querySelector(".filled") });
  }

  show({ target, family }) {
    const { records, form: { elements } } = this;
    const targets = records.choices("target", {});
    target ||= targets[0] ?? "";
    offer(elements.target, targets, target, "");
    offer(elements.family, records.choices("family", { target }), family);
    const lines = resolutionLines(records, target).filter((line) => !family || line.family === family);
    // Floats first, since integers are nearly always exact.
    const dtypes = records.run.dtypes.filter((dtype) => lines.some(({ cells }) => cells.has(dtype)))
      .sort((a, b) => /^b?float/.test(b) - /^b?float/.test(a));
    const rows = lines.map(({ op, check, cells }) => element("tr", { "data-op": op, "data-check": check },
      element("th", { scope: "row" }, link("operator", { op }, op), check !== "forward" && element("span", "muted", ` ${check}`)),
      ...dtypes.map((dtype) => resolutionCell(cells.get(dtype), { target, op, check, dtype }))));
    const grid = table("grid resolutions", ["Operator", ...dtypes], rows);
    grid.style.setProperty("--targets", dtypes.length);
    const key = { blunt: "over 10%: not counted as passed", weak: "over 1%", known: "no case with values passes" };
    this.place.replaceChildren(
      element("p", { role: "status" }, weakChecks(lines)),
      element("p", "counts", ...Object.entries(key).map(([state, text]) => element("span", `badge ${state}`, text))),
      element("div", { class: "scroller", tabindex: 0, role: "region", "aria-label": "Resolution by operator and dtype" }, grid));
  }
}
