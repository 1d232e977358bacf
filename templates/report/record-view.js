// How one record looks. Text only ever enters the page as a text node.

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

const thousands = (number) => number.toLocaleString("en-US");
function resolutionText(resolution) {
  if (resolution === null) return undefined;
  if (resolution >= 1) return "zeros would pass";
  return resolution ? `rejects a relative error of about ${resolution.toExponential(0)}` : "exact";
}

const badge = (status) => element("span", `badge ${status}`, status);

function recordView(record, open) {
  const call = record.mode ? `${record.call} (${record.mode})` : record.call;
  const summary = element("summary", "",
    badge(record.flaky && record.status === "passed" ? "flaky" : record.status),
    element("code", "case", record.case),
    element("span", "where", `${record.target} · ${call}`),
    element("span", "ratio", record.ratio?.toFixed(3)),
    record.message && element("span", "gist", record.message.split("\n", 1)[0]));
  const view = element("details", "record", summary, recordBody(record));
  view.open = open;
  return view;
}

function recordBody(record) {
  const { worst } = record;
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
    "known issue": record.issues.join(", "),
    "error ÷ bound": record.ratio?.toFixed(3),
    resolution: resolutionText(record.resolution),
    "stands for": record.covers > 1 && `${thousands(record.covers)} cases`,
  };
  const pairs = Object.entries(figures).filter(([, value]) => value).map(([name, value]) =>
    element("div", "", element("dt", "", name), element("dd", "", value)));
  return element("div", "body",
    record.message && element("p", "prose", record.message),
    pairs.length && element("dl", "figures", ...pairs),
    ...stderrView(record.stderr),
    ...record.attempts.map(attemptView),
    record.replay && replayView(record.replay),
    record.replay && ["failed", "error", "known"].includes(record.status) &&
      element("p", "muted", "For a standalone program to attach to a bug report, add ",
        element("code", "", "--reproducer FILE"), "."));
}

function stderrView(stderr) {
  return stderr ? [element("h4", "", "end of stderr"), element("pre", "", stderr)] : [];
}

function attemptView({ status, message, signal, stderr }, index) {
  return element("div", "attempt",
    element("h4", "", `earlier attempt ${index + 1}`),
    element("p", "prose", badge(status), " ", message, signal && ` (${signal})`),
    ...stderrView(stderr));
}

function replayView(command) {
  const code = element("code", "", command);
  const button = element("button", "", "Copy");
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(command);
      button.textContent = "Copied";
    } catch {
      // There is no clipboard API over plain HTTP, which many CI servers use.
      getSelection().selectAllChildren(code);
      button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
    }
    setTimeout(() => (button.textContent = "Copy"), 1500);
  });
  return element("div", "replay", code, button);
}
