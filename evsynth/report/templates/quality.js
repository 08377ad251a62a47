// How good the dataset measured.

const DISTRIBUTIONS = {
  events_per_second: "Events a second, by clip",
  on_share: "Share of ON events, by clip",
  noise_hz: "Noise in events a second and pixel, by clip",
  interval_us: "Microseconds between a pixel's events",
};

function confusionMatrix(confusion, classes) {
  const short = classes.every((name) => name.length <= 3);
  const rows = confusion.map((counts, asked) => {
    const total = Math.max(1, counts.reduce((a, b) => a + b, 0));
    const cells = counts.map((count, seen) => {
      const colour = `rgb(${OFF_ON[Number(asked !== seen)].join(" ")} / ${0.6 * Math.sqrt(count / total)})`;
      return el("td", { style: `background: ${colour}`, title: `${classes[asked]} seen as ${classes[seen]}` }, count || "·");
    });
    return [short ? classes[asked] : `${asked} ${classes[asked]}`, ...cells];
  });
  return table(["Asked for", ...classes.map((name, label) => (short ? name : label))], rows, "matrix");
}

// Bins are drawn equally wide, so log-spaced edges make a log axis.
function histogram({ edges, generated, source }, title) {
  const [width, height, left, floor] = [360, 200, 44, 172];
  const top = Math.max(1e-9, ...generated, ...source);
  const x = (edge) => left + ((width - left - 20) * edge) / generated.length;
  const y = (share) => floor - ((floor - 16) * share) / top;
  const steps = (shares) => `M${x(0)} ${floor}${shares.map((share, bin) => `V${y(share)}H${x(bin + 1)}`).join("")}V${floor}`;
  const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 2 });
  const ticks = new Set([0, 1, 2, 3, 4].map((quarter) => Math.round((quarter * generated.length) / 4)));
  const chart = svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": title },
    svg("path", { d: steps(source), style: "fill: var(--off); fill-opacity: .55" }),
    svg("path", { d: steps(generated), style: "fill: none; stroke: var(--on); stroke-width: 2" }),
    [...ticks].map((edge) => svg("text", { x: x(edge), y: floor + 18, "text-anchor": "middle" }, compact.format(edges[edge]))),
    [0, top].map((share) => svg("text", { x: left - 6, y: y(share) + 4, "text-anchor": "end" }, `${Math.round(100 * share)}%`)));
  return el("figure", {}, chart, el("figcaption", {}, title));
}

async function qualityView(section, data) {
  const { quality, measures } = (await load("build")).header;
  const meter = (name, share) => {
    const passed = data.columns.class_name.filter((other) => other === name).length;
    const candidates = Math.round(passed / share);
    const bar = el("span", { class: "meter", style: `width: ${100 * share}px` });
    return el("span", { style: "white-space: nowrap" }, bar, candidates < 200 ? `${passed} of ${candidates}` : percent(share));
  };
  const charts = Object.entries(DISTRIBUTIONS).filter(([name]) => quality.distributions[name]);
  fill(section, {}, [
    el("div", { class: "columns" },
      el("div", {},
        heading("Confusion before the gate", "Rows: the class asked for. Columns: the class recognised."),
        confusionMatrix(quality.confusion, data.classes)),
      el("div", {},
        heading("Yield by class", "The share of candidates that passed the gate."),
        table(["Class", "Yield"], Object.entries(quality.yield_by_class).map(([name, share]) => [name, meter(name, share)])))),
    heading("Beside the source", "The orange line is this dataset. The blue area is its source's training clips, as they are stored."),
    el("div", { class: "grid wide" }, charts.map(([name, title]) => histogram(quality.distributions[name], title))),
    heading("Measures"),
    table(["Measure", "Value"], measures),
  ]);
}
