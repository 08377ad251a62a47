// A clip as points in (x, y, t). Colour runs with time, and a line follows the events' mean position.

const SIZE = 560;
const SPAN_US = 2_000_000;
const POINTS = 50_000;
const RAMPS = [[[30, 80, 255], [130, 220, 255]], [[225, 70, 0], [255, 235, 70]]];

class SpaceTime {
  constructor(canvas, clip) {
    Object.assign(canvas, { width: SIZE, height: SIZE });
    this.clip = clip;
    this.context = canvas.getContext("2d");
    this.cloud = Object.assign(document.createElement("canvas"), { width: SIZE, height: SIZE });
  }

  // A long clip is shown in equal stretches of at most SPAN_US.
  draw(time, degrees) {
    const { duration } = this.clip;
    const span = duration / Math.ceil(duration / (1.05 * SPAN_US));
    const start = Math.floor(time / span) * span;
    if (start !== this.start || degrees !== this.degrees) {
      Object.assign(this, { start, span, degrees, time: null });
      this.drawCloud(this.cloud.getContext("2d"));
    }
    if (time === this.time) return;
    this.time = time;
    this.context.drawImage(this.cloud, 0, 0);
    this.stroke(this.context, this.slice((time - start) / span), "#fffa", 1.5);
  }

  // `depth` runs from 0 to 1 over the stretch. At 0 degrees this is the sensor's own view.
  project(x, y, depth) {
    const { width, height } = this.clip;
    const side = Math.max(width, height);
    const [u, v, w] = [(x - width / 2) / side, (y - height / 2) / side, 1.5 * (depth - 0.5)];
    const [cos, sin] = [Math.cos((this.degrees * Math.PI) / 180), Math.sin((this.degrees * Math.PI) / 180)];
    const scale = (0.86 * SIZE) / (cos + 1.5 * sin);
    return [SIZE / 2 + scale * (u * cos + w * sin), SIZE / 2 + scale * (v + 0.3 * sin * (u * sin - w * cos))];
  }

  slice(depth) {
    const { width, height } = this.clip;
    return [[0, 0], [width, 0], [width, height], [0, height], [0, 0]].map(([x, y]) => this.project(x, y, depth));
  }

  stroke(context, points, strokeStyle, lineWidth) {
    Object.assign(context, { strokeStyle, lineWidth, lineJoin: "round" }).beginPath();
    for (const point of points) context.lineTo(...point);
    context.stroke();
  }

  drawCloud(context) {
    const { width, height, step, frames, cells, starts } = this.clip;
    const first = Math.floor(this.start / step);
    const last = Math.min(frames, Math.ceil((this.start + this.span) / step));
    const count = starts[last] - starts[first];
    const stride = Math.ceil(count / POINTS);
    const dot = count < 8000 ? 3 : 1.6;
    const means = Array.from({ length: Math.min(40, last - first) }, () => [0, 0, 0]);
    context.fillStyle = "#000";
    context.fillRect(0, 0, SIZE, SIZE);
    const [near, far] = [this.slice(0), this.slice(1)];
    for (const line of [near, far, ...near.map((corner, i) => [corner, far[i]])]) this.stroke(context, line, "#4a5360", 1);
    for (let f = first; f < last; f++) {
      const depth = (f - first + 0.5) / (last - first);
      const colours = RAMPS.map(([from, to]) => `rgb(${from.map((c, i) => c + depth * (to[i] - c)).join(" ")} / 0.7)`);
      const mean = means[Math.floor(depth * means.length)];
      for (let i = starts[f], shown = -1; i < starts[f + 1]; i++) {
        const [x, row] = [(cells[i] % width) + 0.5, Math.floor(cells[i] / width)];
        const [y, p] = [(row % height) + 0.5, Math.floor(row / height)];
        mean[0] += x, mean[1] += y, mean[2]++;
        if (i % stride) continue;
        if (p !== shown) context.fillStyle = colours[(shown = p)];
        // Spread over its time step, or a frame's points would stand as one sheet.
        const [u, v] = this.project(x, y, depth + (((i * 0.618) % 1) - 0.5) / (last - first));
        context.fillRect(u - dot / 2, v - dot / 2, dot, dot);
      }
    }
    const path = means.flatMap(([x, y, n], i) => (n ? [this.project(x / n, y / n, (i + 0.5) / means.length)] : []));
    this.stroke(context, path, "#000", 7);
    this.stroke(context, path, "#fff", 3);
    Object.assign(context, { fillStyle: "#e9ecf1", font: "20px system-ui, sans-serif", textAlign: "center" });
    const times = [this.start, this.start + this.span].map((time) => `${(time / 1e6).toFixed(2)} s`);
    context.fillText(times.join(" → "), SIZE / 2, SIZE - 12);
  }
}
