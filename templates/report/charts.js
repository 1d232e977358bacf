// The drawings, as SVG. A mark's shape or size says what its colour does.

const LEVELS = 9; // as in opgate/results/picture.py
const BINS = 20;

const label = (x, y, anchor, text) => svg("text", { x, y, "text-anchor": anchor }, String(text));
const drawing = (className, width, height, name, ...marks) => svg("svg",
  { class: className, viewBox: `0 0 ${width} ${height}`, width, height, role: "img", "aria-label": name }, ...marks);

// How error ÷ bound is spread from 0 to 1. The baseline's is an outline.
function histogram(ratios, before) {
  const [width, height] = [200, 34];
  const counted = (values) => values.reduce(
    (bins, value) => (bins[Math.min(Math.floor(value * BINS), BINS - 1)]++, bins), Array(BINS).fill(0));
  const [now, old] = [counted(ratios), counted(before)];
  // The square root keeps a single case in sight beside thousands.
  const tall = (count) => (height - 2) * Math.sqrt(count / Math.max(...now, ...old));
  const step = width / BINS;
  const bars = now.map((count, bin) => count && svg("rect",
    { class: "bin", x: bin * step, width: step - 1, y: height - tall(count), height: tall(count), "data-count": count },
    svg("title", "", `${plural(count, "case")} from ${bin / BINS} to ${(bin + 1) / BINS}`)));
  const outline = old.map((count) => `V${height - tall(count)}h${step}`).join("");
  const largest = ratios.reduce((a, b) => Math.max(a, b), 0);
  return drawing("spread", width + 1, height + 13, `Error ÷ bound of ${plural(ratios.length, "case")}, up to ${largest}`,
    ...bars,
    before.length && svg("path", { class: "before", d: `M0 ${height}${outline}` }),
    svg("path", { class: "axis", d: `M0 ${height}H${width}V0` }),
    label(0, height + 11, "start", 0), label(width, height + 11, "end", "bound"));
}

// The first and last index of each cell along an axis.
function spans(length, cells) {
  const width = 2 ** Math.ceil(Math.log2(length / cells));
  return Array.from({ length: cells }, (_, cell) => [cell * width, Math.min((cell + 1) * width, length) - 1]);
}

// A map of cells. Each wrong one has a mark whose size grows with its level.
function cellMap(rows, [height, width], name) {
  const [left, top, across] = [44, 2, spans(width, rows[0].length)];
  const down = height && spans(height, rows.length);
  const [wide, tall] = [Math.min(384 / across.length, 48), down ? Math.min(Math.floor(168 / down.length), 24) : 18];
  const text = ([from, to]) => (from === to ? `${from}` : `${from} to ${to}`);
  const marks = rows.flatMap((row, i) => [...row].map(Number).map((level, j) => {
    const size = 0.35 + (0.65 * level) / LEVELS;
    const [w, h] = [(wide - 1) * (down ? size : 1), (tall - 1) * size];
    return level && svg("rect", {
      class: "wrong", width: w, height: h, "data-level": level, "data-from": across[j][0], "data-to": across[j][1],
      x: left + (j + 0.5) * wide - w / 2, y: top + (down ? (i + 0.5) * tall - h / 2 : tall - h),
    }, svg("title", "", down ? `[${text(down[i])}, ${text(across[j])}]` : `index ${text(across[j])}`));
  }));
  const bottom = top + rows.length * tall;
  const ticks = (cells, most) => cells.map(([from], cell) => [from, cell])
    .filter(([, cell]) => cell % 2 ** Math.ceil(Math.log2(Math.max(cells.length / most, 1))) === 0);
  return drawing("map", left + 404, bottom + 15, name,
    svg("rect", { class: "right", x: left, y: top, width: across.length * wide, height: rows.length * tall }),
    ...marks,
    ...ticks(across, 8).map(([from, cell]) => label(left + (cell + 0.5) * wide, bottom + 12, "middle", from)),
    ...(down ? ticks(down, 8) : []).map(([from, cell]) => label(left - 5, top + (cell + 0.5) * tall + 4, "end", from)));
}

// Linear, unless the values span so many sizes that only the largest would show.
function scale(values, from, to) {
  const sizes = values.map(Math.abs).filter(Boolean).sort((a, b) => a - b);
  const logarithmic = sizes.at(-1) > 1000 * sizes[sizes.length >> 1];
  const knee = Math.max(sizes[sizes.length >> 3], sizes.at(-1) / 1e300);
  const bent = (value) => (logarithmic ? Math.asinh(value / knee) : value);
  const [low, high] = [Math.min(0, ...values), Math.max(0, ...values)];
  const place = (value) => from + (to - from) * (low === high ? 0.5 : (bent(value) - bent(low)) / (bent(high) - bent(low)));
  const ticks = distinct([low, 0, high]).filter((tick) => tick || [low, high].every(
    (end) => !end || Math.abs(place(end) - place(0)) > Math.abs(to - from) / 8));
  return { place, ticks, note: logarithmic ? " (log scale)" : "" };
}

function scatter(points) {
  const [x, y] = [scale(points.map((one) => one[0]), 74, 390), scale(points.map((one) => one[1]), 196, 22)];
  const short = (value) => (value && (Math.abs(value) < 1e-3 || Math.abs(value) >= 1e5) ? value.toExponential(1) : value);
  const marks = points.map(([want, error, wrong]) => {
    const [cx, cy] = [x.place(want), y.place(error)];
    const title = svg("title", "", `wanted ${want}, error ${error}`);
    return wrong
      ? svg("path", { class: "cross", d: `M${cx - 3} ${cy - 3}l6 6m0 -6l-6 6`, "data-x": cx, "data-y": cy }, title)
      : svg("circle", { class: "dot", cx, cy, r: 2.5 }, title);
  });
  return drawing("scatter", 420, 230, "The error against the wanted value",
    svg("path", { class: "axis", d: `M68 ${y.place(0)}H396M${x.place(0)} 16V202` }),
    ...marks,
    ...x.ticks.map((tick) => label(x.place(tick), 214, "middle", short(tick))),
    ...y.ticks.map((tick) => label(62, y.place(tick) + 4, "end", short(tick))),
    label(232, 227, "middle", `wanted value${x.note}`), label(0, 10, "start", `got − wanted${y.note}`));
}

function pictureView({ output, shape, axes, plane, rows, points }, { where, together }) {
  const figure = (attributes, caption, ...content) =>
    element("figure", attributes, element("figcaption", "", caption), ...content);
  const what = together ? "the mean squared error" : "the share of wrong values";
  const strips = axes.map((cells, axis) => cells && figure({ "data-axis": axis },
    `Along axis ${axis}, of length ${thousands(shape[axis])}`, cellMap([cells], [0, shape[axis]], `Axis ${axis}`)));
  const map = rows.length && figure("plane", `Axis ${plane[0]} down, and axis ${plane[1]} across`,
    cellMap(rows, plane.map((axis) => shape[axis]), where || "Where the wrong values lie"));
  return element("div", "picture",
    element("div", "", element("p", "", element("b", "", `Where the wrong values lie in “${output}”, of shape ${shape.join("×")}. `),
      `A mark's size is ${what}, relative to the worst cell.`), ...strips, map),
    element("div", "", element("p", "", element("b", "", "The error, for a sample of values. "),
      points.length ? "A cross is wrong, and a circle right." : "No error is finite."), points.length && scatter(points)));
}
