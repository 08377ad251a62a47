// The UMAP map of the prompts. A mark's shape tells its status, so colour is never the only sign.

const STATUS = {
  train: { name: "used", sign: "●", path: "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0", style: "fill: var(--off); fill-opacity: .8" },
  held_out: { name: "set aside for testing", sign: "◇", path: "m0-5 5 5-5 5-5-5z", style: "fill: none; stroke: var(--text)" },
  dropped: { name: "dropped", sign: "×", path: "m-5-5 10 10m0-10-10 10", style: "stroke: var(--on); stroke-width: 2.5" },
};

function scale(values, from, to) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  return (value) => from + (to - from) * (high > low ? (value - low) / (high - low) : 0.5);
}

// Each class's name at its most central prompt, if the class prevails there and no other name is in the way.
function classNames(points, width) {
  const placed = [];
  for (const name of new Set(points.map((point) => point.class_name))) {
    const own = points.filter((point) => point.class_name === name);
    const spread = own.map((a) => own.reduce((sum, b) => sum + Math.hypot(a.x - b.x, a.y - b.y), 0));
    const centre = own[spread.indexOf(Math.min(...spread))];
    const distance = (point) => Math.hypot(point.x - centre.x, point.y - centre.y);
    const around = points.toSorted((a, b) => distance(a) - distance(b)).slice(0, own.length);
    if (3 * around.filter((point) => point.class_name === name).length < own.length) continue;
    const half = 3.5 * String(name).length + 4;
    const x = Math.max(half, Math.min(width - half, centre.x));
    const free = (y) => placed.every((other) => Math.abs(other.y - y) > 13 || Math.abs(other.x - x) > other.half + half);
    const y = [-12, 22, -26, 36].map((offset) => centre.y + offset).find(free);
    if (y) placed.push({ name, x, y, half });
  }
  return placed.map(({ name, x, y }) => svg("text", { x, y, "text-anchor": "middle", "pointer-events": "none" }, name));
}

function promptMap(prompts, chosen, width) {
  const height = Math.min(520, 1.1 * width);
  const mapped = prompts.filter((prompt) => prompt.umap_x != null && prompt.umap_y != null);
  const x = scale(mapped.map((prompt) => prompt.umap_x), 24, width - 24);
  const y = scale(mapped.map((prompt) => prompt.umap_y), height - 40, 40);
  const points = mapped.map((prompt) => ({ ...prompt, x: x(prompt.umap_x), y: y(prompt.umap_y) }));
  const lit = (point) => !chosen || point.class_name === chosen;
  const marks = Object.entries(STATUS).flatMap(([status, { path, style }]) =>
    points.filter((point) => point.status === status).map((point) =>
      svg("path", { d: `M${point.x} ${point.y}${path}`, style, opacity: lit(point) ? 1 : 0.12, "pointer-events": "all" },
        svg("title", {}, `${point.class_name}: ${point.prompt}${point.reason ? ` (${point.reason})` : ""}`))));
  return svg("svg", { viewBox: `0 0 ${width} ${height}`, width, role: "img", "aria-label": "Map of the prompts" },
    marks, classNames(points.filter(lit), width));
}

async function promptsView(section) {
  const { prompts } = (await load("build")).header;
  const having = (status) => prompts.filter((prompt) => prompt.status === status);
  const choice = el("select", {}, new Option("All", ""), [...new Set(prompts.map((p) => p.class_name))].map((name) => new Option(name, name)));
  const body = el("div");
  choice.onchange = () => {
    const listed = choice.value ? prompts.filter((prompt) => prompt.class_name === choice.value) : having("dropped");
    body.replaceChildren();
    fill(body, {}, [
      promptMap(prompts, choice.value, Math.min(900, document.querySelector("main").clientWidth)),
      heading(choice.value ? `Prompts of ${choice.value}` : "Dropped prompts", listed.length ? null : "None."),
      listed.length ? table(["Class", "Prompt", "Status", "Why"], listed.map((p) => [p.class_name, p.prompt, STATUS[p.status].name, p.reason])) : null,
    ]);
  };
  fill(section, {}, [
    heading("The prompts, mapped by UMAP", "Prompts lie close together when the text model reads them alike. Choose a class to list its prompts."),
    el("div", { class: "bar" },
      el("label", { class: "inline" }, "Class", choice),
      Object.entries(STATUS).map(([status, { sign, name }]) => el("span", { class: "key" }, `${sign} ${having(status).length} ${name}`))),
    body,
  ]);
  choice.onchange();
}
