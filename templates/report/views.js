// One view shows at a time. Its name and filters live in the address, as in
// `#cases?target=native&op=exp`, so any link can set them and any view can be shared.

class TargetCards {
  constructor(section, records) {
    for (const place of section.querySelectorAll(".weak-checks")) {
      const { target } = place.closest("[data-target]").dataset;
      place.append(`${weakChecks(resolutionLines(records, target))} See `, link("resolution", { target }, "the weakest checks"),
        ", and ", link("cases", { target, status: "passed", order: "ratio" }, "the narrowest passes"), ".");
    }
  }

  show() {}
}

class Unchecked {
  constructor(section) {
    this.cards = [...section.querySelectorAll("[data-left]")];
  }

  // Returns what to bring into sight.
  show({ target, left }) {
    const card = this.cards.find(({ dataset }) => dataset.target === target && dataset.left === left);
    if (card) card.open = true;
    return card?.querySelector("summary");
  }
}

const VIEWS = {
  targets: TargetCards, unchecked: Unchecked, resolution: ResolutionView,
  operator: OperatorView, cases: CaseList, issues: IssueList,
};

class Router {
  constructor(records) {
    this.records = records;
    this.sections = [...document.querySelectorAll("main > section[aria-labelledby]")];
    this.views = new Map();
    for (const form of document.querySelectorAll("form.filters")) {
      form.hidden = false;
      form.addEventListener("submit", (event) => event.preventDefault());
      form.addEventListener("input", () => {
        history.replaceState(null, "", address(form.closest("section").id, Object.fromEntries(new FormData(form))));
        this.follow(false);
      });
    }
    addEventListener("hashchange", () => this.follow(true));
    addEventListener("click", ({ target }) => {
      if (target.matches("button.copy")) copy(target);
      // A link to the current address fires no hashchange, but should still bring the view in sight.
      if (target.closest("a")?.hash === location.hash) this.follow(true);
    });
    this.follow(Boolean(location.hash));
  }

  follow(moving) {
    const [, name, query] = /^#?([^?]*)\??(.*)/s.exec(location.hash);
    // A link may also be to something inside a view.
    const section = this.sections.find((one) => one.contains(byId(name))) ?? this.sections[0];
    for (const one of this.sections) one.classList.toggle("shown", one === section);
    for (const tab of document.querySelectorAll("nav a")) tab.ariaCurrent = tab.hash === `#${section.id}` ? "page" : null;

    const controls = [...section.querySelectorAll("form.filters [name]")];
    const filters = Object.fromEntries([...controls.map((control) => [control.name, ""]), ...new URLSearchParams(query)]);
    for (const control of controls) {
      if (control.value !== filters[control.name]) control.value = filters[control.name];
      control.classList.toggle("set", Boolean(filters[control.name]));
    }
    if (VIEWS[section.id] && !this.views.has(section)) this.views.set(section, new VIEWS[section.id](section, this.records));
    const wanted = this.views.get(section)?.show(filters);
    if (moving) {
      (wanted ?? section).scrollIntoView();
      (wanted ?? section.querySelector("h2")).focus({ preventScroll: true });
    }
  }
}

try {
  new Router(await unpack(byId("records").textContent));
  document.body.dataset.ready = "";
} catch (error) {
  document.documentElement.className = "";
  Object.assign(byId("trouble"), { hidden: false, textContent: `The cases could not be read (${error}).` });
  throw error;
}
