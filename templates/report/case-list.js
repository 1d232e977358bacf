// The list of cases, with its filters and pages.

const PAGE_SIZE = 25;
const OPEN_AT_MOST = 3; // failures shown in full without a click

class CaseList {
  constructor(section, records) {
    this.records = records;
    this.form = section.querySelector("form");
    this.issues = distinct(records.details.flatMap((detail) => detail.issues)).sort();
    byId("clear").addEventListener("click", () => (location.hash = "#cases?"));
    byId("previous").addEventListener("click", () => this.turnTo(this.page - 1));
    byId("next").addEventListener("click", () => this.turnTo(this.page + 1));
    byId("page").addEventListener("change", () => this.turnTo(byId("page").valueAsNumber));
  }

  show(filters) {
    const { records, form: { elements } } = this;
    const reasons = records.details.filter(({ left }) => left === filters.left).map(({ why }) => why);
    for (const name of GROUP_FIELDS) offer(elements[name], records.choices(name, filters), filters[name]);
    offer(elements.issue, this.issues, filters.issue);
    offer(elements.dtype, [...records.run.dtypes, NO_DTYPE], filters.dtype);
    offer(elements.why, distinct(reasons).slice(0, 200), filters.why);
    this.rows = records.select(filters);
    this.byResolution = filters.order === "resolution";
    const cases = records.casesIn(this.rows);
    byId("found").textContent = `${thousands(this.rows.length)} of ${thousands(records.length)} results`;
    byId("standing").textContent = cases === this.rows.length ? "" : `, which stand for ${plural(cases, "case")}`;
    this.turnTo(1);
  }

  turnTo(wanted) {
    const { rows, records } = this;
    const pages = Math.max(1, Math.ceil(rows.length / PAGE_SIZE));
    this.page = Math.min(Math.max(1, Math.floor(wanted) || 1), pages);
    const shown = rows.slice((this.page - 1) * PAGE_SIZE, this.page * PAGE_SIZE);
    byId("list").replaceChildren(...shown.map((row, index) => {
      const record = records.get(row);
      const bad = record.status === "failed" || record.status === "error";
      const figure = this.byResolution && record.resolution !== null ? resolutionText(record.resolution) : undefined;
      return recordView(record, rows.length === 1 || (bad && index < OPEN_AT_MOST), figure);
    }));
    byId("pager").hidden = pages === 1;
    byId("page").value = this.page;
    byId("page").max = pages;
    byId("pages").textContent = thousands(pages);
    byId("previous").disabled = this.page === 1;
    byId("next").disabled = this.page === pages;
  }
}
