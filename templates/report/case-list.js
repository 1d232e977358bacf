// The filters and pages of the list of cases. The filters live in the address, as in
// `#cases?target=native&op=exp`, so any link can set them and any view can be shared.

const PAGE_SIZE = 25;
const OPEN_AT_MOST = 3; // failures shown in full without a click
const ADDRESS = "#cases?";

const byId = (id) => document.getElementById(id);

class CaseList {
  constructor(records) {
    this.records = records;
    this.controls = [...byId("filters").elements].filter((control) => control.name);

    byId("filters").hidden = false;
    byId("filters").addEventListener("submit", (event) => event.preventDefault());
    byId("filters").addEventListener("input", () => this.change(this.chosen()));
    byId("clear").addEventListener("click", () => this.change(new URLSearchParams()));
    byId("previous").addEventListener("click", () => this.turnTo(this.page - 1));
    byId("next").addEventListener("click", () => this.turnTo(this.page + 1));
    byId("page").addEventListener("change", () => this.turnTo(byId("page").valueAsNumber));
    addEventListener("hashchange", () => this.follow(location.hash));
    // A link to the current address fires no hashchange, but should still bring the list in view.
    addEventListener("click", (event) => {
      if (event.target.closest("a")?.hash === location.hash) this.follow(location.hash);
    });
    if (!this.follow(location.hash)) this.show(new URLSearchParams());
  }

  chosen() {
    const set = this.controls.filter((control) => control.value);
    return new URLSearchParams(set.map((control) => [control.name, control.value]));
  }

  follow(hash) {
    if (!hash.startsWith(ADDRESS)) return false;
    this.show(new URLSearchParams(hash.slice(ADDRESS.length)));
    byId("cases").scrollIntoView();
    return true;
  }

  change(query) {
    this.show(query);
    history.replaceState(null, "", ADDRESS + query);
  }

  show(query) {
    const filters = Object.fromEntries(this.controls.map(({ name }) => [name, query.get(name) ?? ""]));
    for (const control of this.controls) {
      const { name } = control;
      if (name === "issue") offer(control, this.records.issues, filters[name]);
      if (GROUP_FIELDS.includes(name)) offer(control, this.records.choices(name, filters), filters[name]);
      if (control.value !== filters[name]) control.value = filters[name];
      control.classList.toggle("set", Boolean(filters[name]));
    }
    this.rows = this.records.select(filters);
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
      return recordView(record, rows.length === 1 || (bad && index < OPEN_AT_MOST));
    }));
    byId("found").textContent = `${thousands(rows.length)} of ${thousands(records.length)} results`;
    byId("pager").hidden = pages === 1;
    byId("page").value = this.page;
    byId("page").max = pages;
    byId("pages").textContent = thousands(pages);
    byId("previous").disabled = this.page === 1;
    byId("next").disabled = this.page === pages;
  }
}

function offer(select, choices, chosen) {
  const values = [...new Set([...choices, chosen])].filter(Boolean);
  select.replaceChildren(new Option("all", ""), ...values.map((value) => new Option(value, value)));
  select.disabled = !values.length;
}

byId("found").textContent = "Loading…";
try {
  new CaseList(new Records(await unpack(byId("records").textContent)));
  document.body.dataset.ready = "";
} catch (error) {
  byId("found").textContent = `The cases could not be read (${error}). records.jsonl holds them too.`;
  throw error;
}
