// How one record looks.

function marginText({ ratio, before }) {
  if (ratio === null) return undefined;
  return before === null || before === ratio ? ratio.toFixed(3) : `${before.toFixed(3)} → ${ratio.toFixed(3)}`;
}

// `figure` is the number to show in its line.
function recordView(record, open, figure = marginText(record)) {
  const call = record.mode ? `${record.call} (${record.mode})` : record.call;
  const gist = [record.worst?.where, record.message.split("\n", 1)[0]].filter(Boolean).join("; ");
  const summary = element("summary", "",
    badge(record.flaky && record.status === "passed" ? "flaky" : record.status),
    element("code", "case", record.case),
    element("span", "where", `${record.target} · ${call}`),
    element("span", "ratio", figure),
    gist && element("span", "gist", gist));
  const view = element("details", "record", summary, recordBody(record));
  view.open = open;
  return view;
}

function recordBody(record) {
  const { worst, resolution } = record;
  const figures = {
    ...(worst && {
      "worst element": `${worst.output}[${worst.index}]`,
      got: worst.got,
      wanted: worst.want,
      bound: worst.bound === "0" ? "exact" : worst.bound,
      wrong: `${thousands(worst.wrong)} of ${thousands(worst.total)}`,
    }),
    kind: record.kind.replaceAll("_", " "),
    signal: record.signal,
    "known issue": record.issues.length && element("span", "", ...joined(
      record.issues.map((id) => link("issues", { q: id, op: record.op }, id)), ", ")),
    "error ÷ bound": record.ratio?.toFixed(3),
    "in the baseline": record.before?.toFixed(3),
    resolution: resolution !== null && (resolution >= 1 ? "zeros would pass" : resolutionText(resolution)),
    "stands for": record.covers > 1 && plural(record.covers, "case"),
  };
  return element("div", "body",
    record.message && element("p", "prose", record.message),
    worst?.where && element("p", "prose pattern", worst.where),
    record.folded && element("p", "muted", "Its message is left out, to keep this page small. records.jsonl has it."),
    definitions("figures", figures),
    record.picture && worst && pictureView(record.picture, worst),
    ...stderrView(record.stderr),
    ...record.attempts.map(attemptView),
    record.replay && element("div", "replay", element("code", "", record.replay), element("button", "copy", "Copy")),
    element("p", "muted",
      ...(record.replay && ["failed", "error", "known"].includes(record.status)
        ? ["For a standalone program to attach to a bug report, add ", element("code", "", "--reproducer FILE"), ". "] : []),
      link("operator", { op: record.op }, `All about ${record.op}`)));
}

function stderrView(stderr) {
  return stderr ? [element("p", "caption", "end of stderr"), element("pre", { tabindex: 0 }, stderr)] : [];
}

function attemptView({ status, message, signal, stderr }, index) {
  return element("div", "attempt",
    element("p", "caption", `earlier attempt ${index + 1}`),
    element("p", "prose", badge(status), " ", message, signal && ` (${signal})`),
    ...stderrView(stderr));
}
