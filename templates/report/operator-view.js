// All that a run knows of one operator, across its targets.

const NEAREST_SHOWN = 5;

class OperatorView {
  constructor(section, records) {
    Object.assign(this, { records, form: section.querySelector("form"), place: section.querySelector(".filled") });
  }

  show({ op }) {
    const { records } = this;
    const bound = records.choices("op", {});
    this.op = op || bound[0] || "";
    offer(this.form.elements.op, distinct([...bound, ...records.run.operators.map(([name]) => name)]).sort(), this.op, "");
    const parts = {
      "Dtypes, gradients and margins": this.matrix(),
      "Passing cases nearest the bound": this.ranked("ratio", "All its passing cases, in this order"),
      "Most accuracy lost since the baseline": records.compared && this.ranked("rise", "All its passing cases, beside the baseline"),
      "Known issues": [element("div", "rows", ...causesOf(records, this.op))].filter((list) => list.children.length),
      "Cases that were left out": this.limits(),
      "What the bindings declare": this.declarations(),
    };
    this.place.replaceChildren(...this.definitions(), ...Object.entries(parts).filter(([, content]) => content).flatMap(
      ([title, content]) => [element("h3", "", title), ...(content.length ? content : [element("p", "muted", "None.")])]));
  }

  // A library may have an operator of its own under the same name.
  definitions() {
    const found = this.records.run.definitions.flatMap(([targets, all]) =>
      all.filter(([op]) => op === this.op).map(([, definition]) => ({ targets, definition })));
    const cards = [...grouped(found, ({ definition }) => JSON.stringify(definition)).values()];
    if (!cards.length) {
      return [element("p", "", "This run does not describe it. See ", element("code", "", `opgate list ${quote(this.op)}`), ".")];
    }
    return cards.map((alike) => {
      const { signature, attributes, about, dtypes, accuracy, gradients } = alike[0].definition;
      return element("div", "card definition", element("code", "signature", signature), about && element("p", "", about),
        definitions("facts", {
          on: cards.length > 1 && alike.flatMap(({ targets }) => targets).join(", "),
          attributes: attributes.length && element("code", "", attributes.join(", ")),
          ...Object.fromEntries(Object.entries(dtypes).map(([name, valid]) => [`${name} may be`, valid.join(", ")])),
          accuracy,
          gradients: gradients.length ? `of ${gradients.join(", ")}` : "none",
        }));
    });
  }

  matrix() {
    const { records, op } = this;
    const order = [...records.run.dtypes.filter((name) => /^b?float/.test(name)), ...records.run.dtypes, NO_DTYPE, ""];
    const lines = [...grouped(rowsOf(records.groupsWith({ op })), (row) => {
      const { check } = records.groups[records.group[row]];
      return `${COMPARING.includes(check) ? records.dtypeOf(row) : ""} ${check}`;
    })].map(([key, rows]) => [...key.split(" "), rows])
      .sort((a, b) => order.indexOf(a[0]) - order.indexOf(b[0]) || a[1].localeCompare(b[1]));
    const having = records.choices("target", { op });
    const absent = records.run.targets.filter(({ name }) => !having.includes(name)).map(({ name, state, unbound }) =>
      `${name}: ${unbound.includes(op) ? "unbound" : state === "ran" ? "no case" : state}.`);
    const rows = lines.map(([dtype, check, own]) => element("tr", { "data-dtype": dtype, "data-check": check },
      element("th", { scope: "row" }, dtype === NO_DTYPE ? "others" : dtype, element("span", "muted", ` ${check}`)),
      ...having.map((target) => this.cell(
        own.filter((row) => records.groups[records.group[row]].target === target), { target, op, dtype, check }))));
    const key = "A chart shows how the passing cases' errors are spread, from none up to the bound" +
      `${records.compared ? "; the dashed line is the baseline's" : ""}. A correctly rounded result may come close ` +
      "to its bound by itself. “Others” are witnesses, regression cases, and what was left out in every dtype.";
    return [
      ...(absent.length ? [element("p", "absent", absent.join(" "))] : []),
      ...(rows.length ? [element("p", "muted", key), element("div", { class: "scroller whole", tabindex: 0, role: "region", "aria-label": "Results by dtype and target" },
        table("matrix", ["Dtype and check", ...having], rows))] : []),
    ];
  }

  cell(rows, filters) {
    const { records } = this;
    const byStatus = grouped(rows, (row) => records.statusOf(row));
    const counts = records.run.statuses.filter((status) => byStatus.has(status)).map((status) => element("a",
      { class: `badge ${status}`, href: address("cases", { ...filters, status }) },
      `${thousands(records.casesIn(byStatus.get(status)))} ${status}`));
    const passed = byStatus.get("passed") ?? [];
    const ratios = passed.map((row) => records.ratioOf(row));
    const before = passed.map((row) => records.beforeOf(row)).filter((old) => old !== null);
    const largest = (values) => values.reduce((a, b) => Math.max(a, b), 0).toFixed(3);
    const resolution = resolutionAmong(records, rows);
    const inexact = ratios.some(Boolean) || before.some(Boolean);
    const figures = [
      inexact && link("cases", { ...filters, status: "passed", order: "ratio" }, `up to ${largest(ratios)} of the bound`),
      inexact && before.length && `${largest(before)} in the baseline`,
      Number.isFinite(resolution?.typical) && `typical resolution: ${resolutionText(resolution.typical)}`,
    ].filter(Boolean);
    return element("td", { "data-target": filters.target }, element("div", "row",
      inexact && histogram(ratios, before),
      element("div", "", element("div", "counts", ...counts), element("div", "muted", ...joined(figures, "; ")))));
  }

  ranked(order, everything) {
    const { records } = this;
    const filters = { op: this.op, status: "passed", order };
    const byCase = grouped(records.select(filters), (row) => records.cases[records.case[row]]);
    const rows = [...byCase.values()].slice(0, NEAREST_SHOWN).map(([first]) => first)
      .filter((row) => records.ratioOf(row) > (order === "rise" ? records.beforeOf(row) ?? 1 : 0));
    if (!rows.length) return [];
    return [element("div", `rows by-${order}`, ...rows.map((row) => recordView(records.get(row), false))),
      element("p", "", link("cases", filters, everything))];
  }

  limits() {
    const { records, op } = this;
    const keyOf = (row) => {
      const { left, why } = records.detailOf(row);
      return JSON.stringify([records.groups[records.group[row]].target, left, why]);
    };
    const left = rowsOf(records.groupsWith({ op })).filter((row) => records.detailOf(row).why);
    const rows = [...grouped(left, keyOf)].map(([key, own]) => {
      const [target, left, why] = JSON.parse(key);
      return element("tr", "", element("td", "", link("cases", { target, op, left, why }, plural(records.casesIn(own), "case"))),
        element("td", "prose", why), element("td", "", records.run.reasons[left]), element("td", "", target));
    });
    return rows.length ? [element("div", "card", table("plain limits", ["Cases", "Why", "Reason", "Target"], rows))] : [];
  }

  declarations() {
    const rows = this.records.run.declarations.flatMap(({ kind, text, reason, calls, targets }) =>
      calls.filter(([op]) => op === this.op).map(([, own]) => element("tr", "",
        element("td", "", element("span", "muted", `${kind} `), element("code", "", text)), element("td", "prose", reason),
        element("td", "names", own.join(", ")), element("td", "names", targets.join(", ")))));
    return rows.length ? [element("div", "card", table("plain declared", ["Declared", "Reason", "Calls", "Targets"], rows))] : [];
  }
}
