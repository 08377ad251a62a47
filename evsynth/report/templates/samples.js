// What the gate refused, and what cleaning removed.

async function rejectedView(section, data) {
  const { counts, rows } = data.rejected;
  const total = counts.reduce((sum, [, count]) => sum + count, 0);
  if (!total) return fill(section, {}, heading("The gate refused no candidate"));
  const rejects = data.built ? (await load("build")).header.rejects : [];
  const seen = (row) => (row.reason === "wrong class" && row.predicted_class != null ? `, seen as ${row.predicted_class}` : "");
  const tile = (row, position) =>
    el("div", { class: "tile" },
      playerFor(loadClip("rejects", position)),
      el("b", {}, row.reason),
      el("small", {}, `asked for ${row.class_name}${seen(row)}`),
      el("small", {}, row.prompt));
  fill(section, {}, [
    heading(`The gate refused ${number(total)} candidates`),
    table(["Reason", "Candidates"], counts.map(([reason, count]) => [reason, number(count)])),
    rejects.length ? heading("Some of them", "A copy of a training clip is never stored, so none plays here.") : null,
    el("div", { class: "grid" }, rejects.map(tile)),
    heading("The first of each reason", "rejected.parquet lists them all."),
    table(["Candidate", "Reason", "Asked for", "Seen as", "Gate score", "Copy distance", "Prompt"], rows.map((row) =>
      [row.candidate, row.reason, row.class_name, row.predicted_class, fixed(row.confidence, 2), fixed(row.copy_distance, 2), row.prompt])),
  ]);
}

async function cleaningView(section) {
  const { cleaned } = (await load("build")).header;
  const pair = (row, position) =>
    el("div", { class: "tile" },
      el("div", { class: "pair" }, ["Before", "After"].map((when, side) =>
        el("figure", {},
          playerFor(loadClip("cleaning", 2 * position + side), when),
          el("figcaption", {}, `${when}: ${number(row.events[side])} events`)))),
      el("b", {}, `${row.class_name} · clip ${row.clip_id}`));
  fill(section, {}, [
    heading("Before and after cleaning", cleaned.length ? "Both sides are thinned alike to fit the page." : "The build kept no sample."),
    el("div", { class: "grid wide" }, cleaned.map(pair)),
  ]);
}
