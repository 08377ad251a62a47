// One clip, close up.

class Detail {
  constructor(data, speed) {
    this.data = data;
    this.clock = new Clock($("play"), $("detail-speed"), speed);
    $("close").onclick = () => $("detail").close();
    $("previous").onclick = () => this.show(this.among, this.position - 1);
    $("next").onclick = () => this.show(this.among, this.position + 1);
    $("scrub").oninput = () => {
      this.clock.play(false);
      this.clock.time = 1000 * $("scrub").value;
    };
  }

  // Show the clip at `position` in the list `among`.
  show(among, position) {
    if (!(position in among)) return;
    const { data } = this;
    const index = among[position];
    const row = Object.fromEntries(Object.entries(data.columns).map(([name, column]) => [name, column[index]]));
    Object.assign(this, { among, position, duration: Math.max(1, row.duration_us), spaceTime: null });
    this.clock.time = this.clock.playing ? 0 : this.duration / 2;
    $("scrub").max = Math.floor((this.duration - 1) / 1000);
    $("previous").ariaDisabled = position === 0;
    $("next").ariaDisabled = position === among.length - 1;
    $("detail-title").textContent = `${row.class_name ?? "No label"} · clip ${row.clip_id}`;
    $("pandas").textContent = `pd.read_parquet("events", filters=[("clip_id", "==", ${row.clip_id})])`;
    $("fields").replaceChildren(...definitions([
      ["Shows", row.caption],
      ["Prompt", row.prompt],
      ["Seed", row.seed],
      ["Label", row.label],
      ["Split", row.split],
      ["Group", row.group],
      ["Events", `${number(row.n_events)} on ${row.width}×${row.height} pixels`],
      ["Refused as", row.reason],
      ["Seen as", row.predicted_class],
      ["Gate score", fixed(row.confidence, 3)],
      ["Copy distance", row.copy_distance == null ? null : `${fixed(row.copy_distance, 2)} (under 1 is a copy)`],
      ["Cleaned away", row.removed_share == null ? null : percent(row.removed_share)],
    ]));
    $("screens").replaceChildren(...this.screens(index, row));
    if (!$("detail").open) $("detail").showModal();
  }

  screens(index, row) {
    const { data } = this;
    const figure = (canvas, caption) => el("figure", {}, canvas, el("figcaption", {}, caption));
    const loading = data.served ? loadClip(`exact-${index}`, 0) : loadPreview(data, index);
    const main = figure(playerFor(loading, "The clip"), "Loading…");
    const cloud = el("canvas", { role: "img", "aria-label": "The clip in space and time" });
    loading.then((clip) => {
      const kept = clip.share < 1 ? `${percent(clip.share)} of its events` : "All its events";
      const more = data.served ? "" : " evsynth browse shows it in full.";
      main.lastChild.textContent = `${kept}, at ${clip.width}×${clip.height}.${more}`;
      if (cloud.isConnected) this.spaceTime = new SpaceTime(cloud, clip);
    }, (error) => (main.lastChild.textContent = error.message));
    const figures = [main];
    if (data.nearest && row.nearest_clip != null) {
      const nearest = playerFor(loadClip(`nearest-${index}`, 0), "The nearest training clip");
      figures.push(figure(nearest, `The nearest training clip: clip ${row.nearest_clip} of the workspace's source.`));
    }
    const key = "Over time ON runs from red to yellow, OFF from dark to light blue. The white line is the mean position.";
    return [...figures, figure(cloud, key)];
  }

  draw(milliseconds) {
    this.clock.advance(milliseconds);
    const time = (this.clock.time %= this.duration);
    $("scrub").value = Math.floor(time / 1000);
    $("clock").textContent = `${(time / 1e6).toFixed(3)} s`;
    drawPlayers($("screens"), time);
    this.spaceTime?.draw(time, $("turn").valueAsNumber);
  }
}
