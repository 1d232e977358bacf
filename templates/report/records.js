// Reads and queries the columns that opgate/report/columns.py packs. A record is a row number.

const GROUP_FIELDS = ["target", "op", "family", "call", "mode", "check"];
const RANKS = { pictured: 0, failed: 1, error: 2, flaky: 3, known: 4, passed: 5, skipped: 6 };
const PLAIN_PASS = ["", [], false, 1, "", "", "", "", 0, null, []];
const NO_DTYPE = "none"; // of a witness, or of a record that stands for every dtype
const NONE = -1; // in a column of ratios

async function unpack(base64) {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate-raw"));
  return new Records(...await new Response(stream).json());
}

// A detail with no message was folded, to keep the page small.
function detailOf([kind, issues, flaky, covers, left, why, message, signal, stderr, worst, attempts], stderrs) {
  return {
    kind, issues, flaky, covers, left, why, worst, signal, stderrs, folded: message === undefined,
    message: message ?? "", stderr: stderrs[stderr ?? 0], attempts: attempts ?? [],
  };
}

const resolutions = new Map([[0, null], [-1, 0]]);
function resolutionOf(packed) {
  if (!resolutions.has(packed)) resolutions.set(packed, Number(`${(packed % 100) / 10}e-${Math.floor(packed / 100)}`));
  return resolutions.get(packed);
}

// As Python's shlex.quote.
function quote(word) {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`;
}

class Records {
  // Joins the columns and tables of each (target, operator) into one set.
  constructor(caseTables, pairs, run) {
    this.run = run;
    this.length = pairs.reduce((sum, pair) => sum + pair.status.length, 0);
    for (const name of ["status", "case", "ratio", "before", "resolution", "detail", "group"]) {
      this[name] = new Int32Array(this.length);
    }
    this.before.fill(NONE);
    Object.assign(this, { cases: caseTables.flat(), groups: [], details: [], dtypes: [] });
    let row = 0, counted = 0;
    const firstCases = caseTables.map((ids) => (counted += ids.length) - ids.length);
    const firstRows = pairs.map((pair, number) => {
      this.add(pair, row, firstCases[run.tables[number]], run.margins[number]);
      return (row += pair.status.length) - pair.status.length;
    });
    this.pictures = new Map(run.pictures.map(([pair, own, picture]) => [firstRows[pair] + own, picture]));
    this.compared = run.margins.some(Boolean);
  }

  add(pair, first, place, margins) {
    const [target, op, family] = pair.names;
    for (const name of ["status", "ratio", "resolution"]) this[name].set(pair[name], first);
    for (let own = 0; own < pair.case.length; own++) {
      this.case[first + own] = place += pair.case[own];
      this.detail[first + own] = this.details.length + pair.detail[own];
    }
    margins.split(",").forEach((old, own) => {
      if (old) this.before[first + own] = old === "=" ? Math.max(pair.ratio[own], 0) : Number(old);
    });
    for (const packed of pair.details) this.details.push(detailOf(packed ?? PLAIN_PASS, pair.stderrs));
    let start = first;
    for (const [call, mode, check, size] of pair.groups) {
      this.group.fill(this.groups.length, start, start + size);
      this.groups.push({ target, op, family, call, mode, check, start, end: (start += size) });
    }
  }

  statusOf(row) { return this.run.statuses[this.status[row]]; }
  detailOf(row) { return this.details[this.detail[row]]; }
  resolutionOf(row) { return resolutionOf(this.resolution[row]); }
  // A passing case with no ratio had no error.
  ratioOf(row) { return Math.max(this.ratio[row], 0) / this.run.ratioScale; }
  beforeOf(row) { return this.before[row] === NONE ? null : this.before[row] / this.run.ratioScale; }

  // As Record.dtype.
  dtypeOf(row) {
    const id = this.case[row];
    if (!this.dtypes.length) this.dtypes = new Array(this.cases.length);
    return (this.dtypes[id] ??= this.dtypeIn(this.cases[id]));
  }

  dtypeIn(id) {
    const first = /\[(\w+)/.exec(id)?.[1];
    return this.run.dtypes.find((name) => name === first) ?? NO_DTYPE;
  }

  get(row) {
    const detail = this.detailOf(row);
    const record = {
      ...this.groups[this.group[row]],
      ...detail,
      case: this.cases[this.case[row]],
      status: this.statusOf(row),
      ratio: this.ratio[row] === NONE && this.before[row] === NONE ? null : this.ratioOf(row),
      before: this.beforeOf(row),
      resolution: this.resolutionOf(row),
      picture: this.pictures.get(row),
      attempts: detail.attempts.map(([status, message, signal, stderr]) => (
        { status, message, signal, stderr: detail.stderrs[stderr] }
      )),
    };
    if (detail.worst) {
      const [output, got, want, bound, index, wrong, total, where, together] = detail.worst;
      record.worst = { output, got, want, bound, index, wrong, total, where, together };
    }
    // As Record.replay.
    if (!record.case.endsWith("*]")) {
      const words = ["opgate", "replay", record.target, record.case, "--call", record.call];
      record.replay = [...words, ...this.run.replayFlags].map(quote).join(" ");
    }
    return record;
  }

  groupsWith(filters, fields = GROUP_FIELDS) {
    const set = fields.filter((name) => filters[name]);
    return this.groups.filter((group) => set.every((name) => group[name] === filters[name]));
  }

  // The values of a field that the other filters leave possible.
  choices(field, filters) {
    const groups = this.groupsWith(filters, GROUP_FIELDS.filter((name) => name !== field));
    return distinct(groups.map((group) => group[field]));
  }

  // The rows that pass the filters, in the order asked for. Each test is made once for each
  // entry of a table, and only looked up for each row.
  select(filters) {
    const { details, run: { statuses } } = this;
    const detailOk = details.map(({ issues, flaky, left, why }) =>
      (!filters.issue || issues.includes(filters.issue)) && (filters.status !== "flaky" || flaky) &&
      (!filters.left || filters.left === (left || "checked")) && (!filters.why || filters.why === why));
    const statusOk = statuses.map((status) => filters.status === "bad"
      ? status === "failed" || status === "error"
      : ["", "flaky", status].includes(filters.status ?? ""));
    const ranks = statuses.map((status) => RANKS[status]);

    const byRank = Object.keys(RANKS).map(() => []);
    for (const { start, end } of this.groupsWith(filters)) {
      for (let row = start; row < end; row++) {
        const detail = this.detail[row];
        if (!statusOk[this.status[row]] || !detailOk[detail]) continue;
        if (filters.dtype && this.dtypeOf(row) !== filters.dtype) continue;
        const rank = Math.min(ranks[this.status[row]], details[detail].flaky ? RANKS.flaky : Infinity);
        byRank[rank === RANKS.failed && this.pictures.has(row) ? RANKS.pictured : rank].push(row);
      }
    }
    let rows = [].concat(...byRank);
    for (const word of (filters.q ?? "").toLowerCase().split(/\s+/).filter(Boolean)) {
      rows = this.containing(word, rows);
    }
    return this.ordered(rows, filters.order);
  }

  // The keys have few values, so buckets are much quicker than a sort.
  ordered(rows, order) {
    const key = new Map([
      ["ratio", (row) => this.ratio[row]],
      ["resolution", (row) => this.resolutionOf(row) ?? -1],
      ["rise", (row) => this.before[row] === NONE ? -1e6 : Math.max(this.ratio[row], 0) - this.before[row]],
    ]).get(order);
    if (!key) return rows;
    const buckets = grouped(rows, key);
    return [].concat(...[...buckets.keys()].sort((a, b) => b - a).map((one) => buckets.get(one)));
  }

  containing(word, rows) {
    this.searched ??= [
      this.groups.map((group) => GROUP_FIELDS.map((name) => group[name]).join(" ")),
      this.cases,
      this.details.map((d) => [d.message, d.worst?.[7], d.kind, d.signal, ...d.issues].join(" ")),
    ].map((texts) => texts.map((text) => text.toLowerCase()));
    const [inGroup, inCase, inDetail] = this.searched.map((texts) => texts.map((text) => text.includes(word)));
    const outputs = distinct(this.details.map((detail) => detail.stderr));
    const inStderr = new Set(outputs.filter((text) => text.toLowerCase().includes(word)));
    return rows.filter((row) => inGroup[this.group[row]] || inCase[this.case[row]] ||
      inDetail[this.detail[row]] || inStderr.has(this.detailOf(row).stderr));
  }

  casesIn(rows) {
    return rows.reduce((sum, row) => sum + this.detailOf(row).covers, 0);
  }
}
