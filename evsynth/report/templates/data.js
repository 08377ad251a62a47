"use strict";
// Loading what previews.py packs.

const KEPT_FILES = 120;
const arrived = new Map();
const requested = new Map();

function receive(name, packed) {
  arrived.set(name, packed);
}

async function unpack(packed) {
  const text = atob(packed);
  const deflated = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) deflated[i] = text.charCodeAt(i);
  const stream = new Response(deflated).body.pipeThrough(new DecompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  const end = bytes.indexOf(10);
  return { header: JSON.parse(new TextDecoder().decode(bytes.subarray(0, end))), body: bytes.subarray(end + 1) };
}

function load(name) {
  if (!requested.has(name)) {
    if (requested.size >= KEPT_FILES) requested.delete(requested.keys().next().value);
    const script = el("script", { src: `previews/${name}.js` });
    const loaded = new Promise((resolve, reject) => Object.assign(script, { onload: resolve, onerror: reject }));
    const unpacked = loaded.then(() => unpack(arrived.get(name))).catch(() => {
      requested.delete(name);
      throw new Error(`${script.getAttribute("src")} did not load. Is the dataset whole? evsynth verify checks it.`);
    });
    requested.set(name, unpacked.finally(() => (arrived.delete(name), script.remove())));
    document.head.append(script);
  }
  return requested.get(name);
}

// One clip of a file. `cells` holds (polarity, y, x) as one number; frame f is cells[starts[f]] to cells[starts[f + 1]].
async function loadClip(name, position) {
  const { header, body } = await load(name);
  const [width, height, step, duration, count, share] = header[position];
  const first = header.slice(0, position).reduce((sum, clip) => sum + clip[4], 0);
  const plane = body.length / 4;
  const frameSize = 2 * width * height;
  const frames = Math.max(1, Math.ceil(duration / step));
  const cells = new Uint32Array(count);
  const starts = new Uint32Array(frames + 1);
  for (let i = 0, at = -1; i < count; i++) {
    const j = first + i;
    at += body[j] + body[j + plane] * 2 ** 8 + body[j + 2 * plane] * 2 ** 16 + body[j + 3 * plane] * 2 ** 24;
    cells[i] = at % frameSize;
    starts[Math.floor(at / frameSize) + 1]++;
  }
  for (let f = 0; f < frames; f++) starts[f + 1] += starts[f];
  return { width, height, step, duration: Math.max(1, duration), share, frames, cells, starts };
}

const loadPreview = (data, index) => loadClip(`clips-${Math.floor(index / data.chunk)}`, index % data.chunk);
