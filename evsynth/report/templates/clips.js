// The grid of clips, its filters and its pages.

const PAGE = 48;

function clipsView(_section, data, detail) {
  const { clip_id, label, class_name, prompt, caption, split, group, confidence, reason } = data.columns;
  const controls = $("filters").elements;
  const texts = prompt.map((text, index) => [text, caption?.[index]].join(" ").trim().toLowerCase());
  const everything = clip_id.map((_, index) => index);
  let matches = everything;

  data.classes.forEach((name, value) => controls.label.add(new Option(name, value)));
  for (const name of Object.keys(data.facts.splits)) controls.split.add(new Option(name, name));
  controls.search.parentNode.hidden = !texts.some(Boolean);
  controls.low.parentNode.hidden = controls.high.parentNode.hidden = !confidence;

  function tile(index, position) {
    const score = confidence?.[index] == null ? null : `score ${fixed(confidence[index], 2)}`;
    const button = el("button", { class: "tile", type: "button" },
      playerFor(loadPreview(data, index)),
      el("b", {}, class_name[index] ?? "no label"),
      reason?.[index] ? el("small", { class: "on" }, `refused: ${reason[index]}`) : null,
      el("small", {}, caption?.[index] ?? prompt[index] ?? group[index]),
      el("small", {}, [`#${clip_id[index]}`, score ?? split[index]].join(" · ")));
    button.onclick = () => detail.show(matches, position);
    return button;
  }

  function showFrom(first) {
    const shown = matches.slice(first, first + PAGE);
    $("grid").replaceChildren(...shown.map((index, offset) => tile(index, first + offset)));
    $("count").textContent = shown.length
      ? `${number(first + 1)}–${number(first + shown.length)} of ${number(matches.length)}`
      : "No clip matches.";
    for (const [button, start] of [[$("earlier"), first - PAGE], [$("later"), first + PAGE]]) {
      button.ariaDisabled = !(start in matches);
      button.onclick = () => start in matches && showFrom(start);
    }
  }

  function filter() {
    const words = controls.search.value.toLowerCase().split(/\s+/);
    const [wanted, part, low, high] = ["label", "split", "low", "high"].map((name) => controls[name].value);
    matches = everything.filter((i) =>
      (wanted === "" || label[i] === Number(wanted)) &&
      (part === "" || split[i] === part) &&
      (low === "" || confidence[i] >= low) &&
      (high === "" || confidence[i] <= high) &&
      words.every((word) => texts[i].includes(word)));
    showFrom(0);
  }

  $("filters").oninput = filter;
  $("filters").onsubmit = (event) => event.preventDefault();
  filter();
}
