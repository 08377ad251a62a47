// Switching views, and the one loop that draws them.

function aboutView(section, { facts }) {
  fill(section, {}, [
    facts.description.length ? [...heading("From its maker"), ...facts.description.map((text) => el("p", {}, text))] : null,
    heading("Source and terms", facts.terms),
    facts.limits.length ? [...heading("Limits"), el("ul", {}, facts.limits.map((limit) => el("li", {}, limit)))] : null,
    heading("What made it"),
    el("dl", {}, definitions(Object.entries(facts.recipe))),
  ]);
}

async function main() {
  const data = (await unpack(document.body.dataset.table)).header;
  const views = { clips: clipsView, rejected: rejectedView, cleaning: cleaningView, prompts: promptsView, quality: qualityView, about: aboutView };
  const typical = data.columns.duration_us[0] ?? 0;
  const speed = typical < 1e6 ? 0.25 : 1;
  const clock = new Clock($("pause"), $("speed"), speed);
  const detail = new Detail(data, speed);
  const links = [...document.querySelectorAll("nav a")];
  let section;
  let before;

  function route() {
    const current = links.find((link) => link.hash === location.hash) ?? links[0];
    const name = current.hash.slice(1);
    for (const link of links) link.ariaCurrent = link === current ? "page" : null;
    $("detail").close();
    if (section) section.hidden = true;
    section = document.querySelector(`[data-view=${name}]`);
    section.hidden = false;
    $("playback").hidden = !["clips", "rejected", "cleaning"].includes(name);
    Promise.resolve(views[name]?.(section, data, detail)).catch(trouble);
    delete views[name];
  }

  function draw(now) {
    const elapsed = Math.min(100, now - (before ?? now));
    before = now;
    if ($("detail").open) {
      detail.draw(elapsed);
    } else {
      clock.advance(elapsed);
      drawPlayers(section, clock.time);
    }
    requestAnimationFrame(draw);
  }

  // Held still, the middle of a clip shows more than its start.
  if (!clock.playing) clock.time = typical / 2;
  addEventListener("hashchange", route);
  route();
  requestAnimationFrame(draw);
}

main().catch(trouble);
