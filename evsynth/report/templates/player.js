// Playing clips: an event lights its pixel, which then fades.

const OFF_ON = [[86, 180, 233], [255, 160, 40]];
const players = new WeakMap();

// Microseconds of clip time.
class Clock {
  time = 0;
  playing = !matchMedia("(prefers-reduced-motion: reduce)").matches;

  constructor(button, speeds, speed) {
    Object.assign(this, { button, speeds });
    for (const value of [0.05, 0.1, 0.25, 0.5, 1, 2, 4]) speeds.add(new Option(`${value}×`, value, false, value === speed));
    button.onclick = () => this.play(!this.playing);
    this.play(this.playing);
  }

  play(playing) {
    this.playing = playing;
    this.button.textContent = playing ? "Pause" : "Play";
  }

  advance(milliseconds) {
    if (this.playing) this.time += 1000 * milliseconds * this.speeds.value;
  }
}

class Player {
  constructor(canvas, clip) {
    Object.assign(canvas, { width: clip.width, height: clip.height });
    this.clip = clip;
    this.context = canvas.getContext("2d");
    this.image = this.context.createImageData(clip.width, clip.height);
    // A thinned clip needs a longer trail to keep its shape.
    const trail = Math.min(50_000 / Math.sqrt(Math.max(clip.share, 0.1)), clip.duration / 5);
    this.trail = Math.max(2, Math.round(trail / clip.step));
  }

  draw(time) {
    const { width, height, step, duration, cells, starts } = this.clip;
    const now = Math.floor((time % duration) / step);
    if (now === this.frame) return;
    this.frame = now;
    const pixels = new Uint32Array(this.image.data.buffer).fill(0);
    const area = width * height;
    for (let f = Math.max(0, now - this.trail + 1); f <= now; f++) {
      const light = 1 - (0.7 * (now - f)) / this.trail;
      const [off, on] = OFF_ON.map(([r, g, b]) => (255 << 24) | ((b * light) << 16) | ((g * light) << 8) | (r * light));
      // A frame lists OFF before ON. Where a pixel has both, each wins on half of a chequerboard.
      for (let i = starts[f]; i < starts[f + 1]; i++) {
        const pixel = cells[i] - area;
        if (pixel < 0) pixels[cells[i]] = off;
        else if (pixels[pixel] !== off >>> 0 || (pixel % width + Math.floor(pixel / width)) % 2) pixels[pixel] = on;
      }
    }
    this.context.putImageData(this.image, 0, 0);
  }
}

// A canvas that plays the clip once it has loaded.
function playerFor(loading, label) {
  const canvas = el("canvas", { class: "player", ...(label ? { role: "img", "aria-label": label } : { "aria-hidden": true }) });
  loading.then((clip) => players.set(canvas, new Player(canvas, clip)), trouble);
  return canvas;
}

function drawPlayers(within, time) {
  for (const canvas of within.querySelectorAll("canvas.player")) players.get(canvas)?.draw(time);
}
