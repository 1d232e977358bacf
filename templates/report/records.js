// Reads and queries the columns that opgate/report/columns.py packs. A record is a row number.

const GROUP_FIELDS = ["target", "op", "family", "call", "mode"];
const RANKS = { failed: 0, error: 1, flaky: 2, known: 3, passed: 4, skipped: 5 };
const PLAIN_PASS = ["", "", "", [], false, 0, 1, null, []];

async function unpack(base64) {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate-raw"));
  return joined(...await new Response(stream).json());
}

// One set of columns and tables, from those of each (target, operator).
function joined(caseTables, pairs, { tables, ...settings }) {
  const length = pairs.reduce((sum, pair) => sum + pair.status.length, 0);
  const column = () => new Int32Array(length);
  const data = {
    ...settings, status: column(), case: column(), ratio: column(), detail: column(),
    resolution: column(),
    cases: caseTables.flat(), groups: pairs.flatMap((pair) => pair.groups), details: [], stderrs: [],
  };
  let row = 0, counted = 0;
  const firstCases = caseTables.map((table) => (counted += table.length) - table.length);
  pairs.forEach((pair, number) => {
    data.status.set(pair.status, row);
    data.ratio.set(pair.ratio, row);
    data.resolution.set(pair.resolution, row);
    let place = firstCases[tables[number]];
    for (let own = 0; own < pair.case.length; own++, row++) {
      data.case[row] = place += pair.case[own];
      data.detail[row] = data.details.length + pair.detail[own];
    }
    const firstStderr = data.stderrs.length;
    for (const packed of pair.details) data.details.push(detailOf(packed ?? PLAIN_PASS, firstStderr));
    for (const text of pair.stderrs) data.stderrs.push(text);
  });
  return data;
}

function detailOf([message, kind, signal, issues, flaky, stderr, covers, worst, attempts], firstStderr) {
  return { message, kind, signal, issues, flaky, stderr: firstStderr + stderr, covers, worst, attempts, firstStderr };
}

function resolutionOf(packed) {
  return packed === 0 ? null : packed < 0 ? 0 : 2 ** ((1 - packed) / 8);
}

// As Python's shlex.quote.
function quote(word) {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`;
}

class Records {
  constructor(data) {
    this.data = data;
    this.length = data.status.length;
    this.groups = data.groups.map(([target, op, family, call, mode, size]) => (
      { target, op, family, call, mode, size }
    ));
    this.groupOf = new Uint32Array(this.length);
    let start = 0;
    this.groups.forEach(({ size }, number) => this.groupOf.fill(number, start, (start += size)));
    this.details = data.details;
    this.issues = [...new Set(this.details.flatMap((detail) => detail.issues))].sort();
  }

  get(row) {
    const { data } = this;
    const detail = this.details[data.detail[row]];
    const record = {
      ...this.groups[this.groupOf[row]],
      ...detail,
      case: data.cases[data.case[row]],
      status: data.statuses[data.status[row]],
      ratio: data.ratio[row] < 0 ? null : data.ratio[row] / data.ratioScale,
      resolution: resolutionOf(data.resolution[row]),
      stderr: data.stderrs[detail.stderr],
      attempts: detail.attempts.map(([status, message, signal, stderr]) => (
        { status, message, signal, stderr: data.stderrs[detail.firstStderr + stderr] }
      )),
    };
    if (detail.worst) {
      const [output, got, want, bound, index, wrong, total] = detail.worst;
      record.worst = { output, got, want, bound, index, wrong, total };
    }
    // As Record.replay.
    if (!record.case.endsWith("*]")) {
      const words = ["opgate", "replay", record.target, record.case, "--call", record.call];
      record.replay = [...words, ...data.replayFlags].map(quote).join(" ");
    }
    return record;
  }

  // The values of a field that the other filters leave possible.
  choices(field, filters) {
    const others = GROUP_FIELDS.filter((name) => name !== field && filters[name]);
    const groups = this.groups.filter((group) => others.every((n) => group[n] === filters[n]));
    return [...new Set(groups.map((group) => group[field]))].filter(Boolean);
  }

  // The rows that pass the filters, in the order asked for. Each test is made once for each
  // entry of a table, and only looked up for each row.
  select(filters) {
    const { data, groupOf, details } = this;
    const groupOk = this.groups.map((group) =>
      GROUP_FIELDS.every((name) => !filters[name] || group[name] === filters[name]));
    const detailOk = details.map(({ issues, flaky }) =>
      (!filters.issue || issues.includes(filters.issue)) && (filters.status !== "flaky" || flaky));
    const statusOk = data.statuses.map((status) => filters.status === "bad"
      ? status === "failed" || status === "error"
      : ["", "flaky", status].includes(filters.status));
    const ranks = data.statuses.map((status) => RANKS[status]);

    const byRank = Object.keys(RANKS).map(() => []);
    for (let row = 0; row < this.length; row++) {
      const status = data.status[row];
      const detail = data.detail[row];
      if (groupOk[groupOf[row]] && statusOk[status] && detailOk[detail]) {
        byRank[Math.min(ranks[status], details[detail].flaky ? RANKS.flaky : Infinity)].push(row);
      }
    }
    let rows = [].concat(...byRank);
    for (const word of filters.q.toLowerCase().split(/\s+/).filter(Boolean)) {
      rows = this.containing(word, rows);
    }
    return filters.order === "ratio" ? rows.sort((a, b) => data.ratio[b] - data.ratio[a]) : rows;
  }

  containing(word, rows) {
    const { data, groupOf } = this;
    this.searched ??= [
      this.groups.map((group) => GROUP_FIELDS.map((name) => group[name]).join(" ")),
      data.cases,
      this.details.map((d) => `${d.message} ${d.kind} ${d.signal} ${d.issues.join(" ")}`),
      data.stderrs,
    ].map((table) => table.map((text) => text.toLowerCase()));
    const [inGroup, inCase, inDetail, inStderr] = this.searched.map((table) =>
      table.map((text) => text.includes(word)));
    return rows.filter((row) =>
      inGroup[groupOf[row]] || inCase[data.case[row]] || inDetail[data.detail[row]] ||
      inStderr[this.details[data.detail[row]].stderr]);
  }
}
