// Finding known issues. The list itself is in the page.

// Shows only those entries of a cause that fit, and says whether any does.
function narrow(cause, records, { op, target, q }) {
  const words = (q ?? "").toLowerCase().split(/\s+/).filter(Boolean);
  const name = cause.querySelector(".name").textContent;
  const fitting = [...cause.querySelectorAll(".issue")].filter((issue) => {
    const text = words.length ? `${name} ${issue.textContent}`.toLowerCase() : "";
    issue.hidden = !(words.every((word) => text.includes(word)) &&
      (!op || JSON.parse(issue.dataset.ops).includes(op)) &&
      (!target || JSON.parse(issue.dataset.targets).includes(target)));
    return !issue.hidden;
  });
  cause.hidden = !fitting.length;
  if (cause.hidden) return false;
  cause.querySelector(".gist").textContent = fitting[0].querySelector(".prose").textContent;
  const ids = fitting.map(({ dataset }) => dataset.id);
  const own = rowsOf(op ? records.groupsWith({ op, target }) : []).filter((row) =>
    records.statusOf(row) === "known" && records.detailOf(row).issues.some((id) => ids.includes(id)));
  cause.querySelector(".own").textContent = op ? `, ${thousands(records.casesIn(own))} of them of ${op}` : "";
  return true;
}

function causesOf(records, op) {
  const about = (cause) => [...cause.querySelectorAll(".issue")].some(({ dataset }) => JSON.parse(dataset.ops).includes(op));
  return [...byId("issues").querySelectorAll(".cause")].filter(about)
    .map((cause) => cause.cloneNode(true)).filter((cause) => narrow(cause, records, { op }));
}

class IssueList {
  constructor(section, records) {
    Object.assign(this, { section, records, form: section.querySelector("form"), causes: [...section.querySelectorAll(".cause")] });
  }

  show(filters) {
    if (!this.form) return;
    const all = (key) => [...this.section.querySelectorAll(".issue")].flatMap(({ dataset }) => JSON.parse(dataset[key]));
    offer(this.form.elements.op, all("ops").sort(), filters.op);
    offer(this.form.elements.target, all("targets"), filters.target);
    const found = this.causes.filter((cause) => narrow(cause, this.records, filters));
    if (found.length === 1) found[0].open = true;
    this.section.querySelector("[role=status]").textContent = `${thousands(found.length)} of ${plural(this.causes.length, "cause")}`;
  }
}
