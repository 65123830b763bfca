// A rotatable scatter of one frame of report/frames.py. A plain canvas needs no WebGL.
const root = document.getElementById("viewer");
const find = (selector) => root.querySelector(selector);
const data = JSON.parse(find('script[type="application/json"]').textContent);
const [curriculum, seed, stage, colour, axes] = root.querySelectorAll("select");
const canvas = find("canvas");
const pen = canvas.getContext("2d");

const GLIDE_MS = matchMedia("(prefers-reduced-motion: reduce)").matches ? 0 : 900;
const PAUSE_MS = 1900;
const UNLABELLED = "#b5bcc4";
const camera = { yaw: 0.6, pitch: 0.55 };
let points, origin, colours, glideStart, playing, requested;

const bytes = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
const runs = () => data.curricula[curriculum.selectedIndex].runs;
const frames = () => runs()[seed.selectedIndex].frames;

/** Offer these items, and keep the choice if it is among them. */
function offer(select, items, otherwise = 0) {
  const kept = items.findIndex((item) => item.name === select.value);
  select.replaceChildren(...items.map((item) => new Option(item.name, item.name)));
  select.selectedIndex = kept < 0 ? otherwise : kept;
}

function span(text, className = "", background = "") {
  const element = Object.assign(document.createElement("span"), { textContent: text, className });
  element.style.background = background;
  return element;
}

function keyOf({ scale, key, reach }) {
  const palette = data.scales[scale];
  if (scale === "categories") {
    return key.flatMap((name, index) => [span("", "swatch", palette[index]), span(name)]);
  }
  const used = palette.slice(0, Math.ceil(reach * palette.length));
  return [span(key[0]), span("", "ramp", `linear-gradient(to right, ${used})`), span(key[1])];
}

function show({ glide }) {
  const frame = frames()[stage.selectedIndex];
  offer(axes, frame.views);
  const view = frame.views[axes.selectedIndex];
  offer(colour, data.colourings[frame.colourings]);
  const colouring = data.colourings[frame.colourings][colour.selectedIndex];
  const next = Float32Array.from(new Int16Array(bytes(view.points).buffer), (x) => x / 32767);
  origin = glide ? positions() : next;
  glideStart = glide ? performance.now() : -Infinity;
  points = next;
  colours = Array.from(bytes(colouring?.codes ?? ""), (code) => data.scales[colouring.scale][code]);
  find(".key").replaceChildren(...(colouring ? keyOf(colouring) : []));
  const held = `${Math.round(100 * view.held)}% of the variance · drag to rotate`;
  find(".status").replaceChildren(span(frame.name, "moment"), span(held));
  redraw();
}

/** Where the dots are now, on their way from `origin` to `points`. */
function positions() {
  const t = Math.min(1, (performance.now() - glideStart + 1) / GLIDE_MS);
  const eased = t * t * (3 - 2 * t);
  return points.map((x, i) => x + (1 - eased) * (origin[i % origin.length] - x));
}

/** To the canvas's right, down, and towards the eye. The first axis points up. */
function project(x, y, z) {
  const { yaw, pitch } = camera;
  const right = y * Math.cos(yaw) - z * Math.sin(yaw);
  const ahead = y * Math.sin(yaw) + z * Math.cos(yaw);
  const down = ahead * Math.sin(pitch) - x * Math.cos(pitch);
  return [right, down, ahead * Math.cos(pitch) + x * Math.sin(pitch)];
}

function drawAxes(left, top) {
  Object.assign(pen, { strokeStyle: "#8a939d", fillStyle: "#5a6572", lineWidth: 1 });
  Object.assign(pen, { font: "11px sans-serif", textAlign: "center", textBaseline: "middle" });
  for (const axis of [0, 1, 2]) {
    const [right, down] = project(axis === 0, axis === 1, axis === 2);
    pen.stroke(new Path2D(`M${left} ${top}l${22 * right} ${22 * down}`));
    pen.fillText(axis + 1, left + 30 * right, top + 30 * down);
  }
}

function draw() {
  requested = false;
  const { clientWidth: width, clientHeight: height } = canvas;
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  pen.scale(devicePixelRatio, devicePixelRatio);
  drawAxes(42, height - 42);
  const gliding = performance.now() - glideStart < GLIDE_MS;
  const now = positions();
  const size = 0.47 * Math.min(width, height);
  const reach = size * find("input").value;
  const dots = Array.from({ length: now.length / 3 }, (_, i) => [
    ...project(...now.subarray(3 * i, 3 * i + 3)),
    colours[i] ?? UNLABELLED,
  ]);
  Object.assign(pen, { strokeStyle: "#0005", lineWidth: 0.5 });
  for (const [right, down, near, fill] of dots.sort((a, b) => a[2] - b[2])) {
    const radius = (1.3 + size / 170) * (1 + 0.3 * near);
    pen.beginPath();
    pen.arc(width / 2 + reach * right, height / 2 + reach * down, radius, 0, 2 * Math.PI);
    pen.fillStyle = fill;
    pen.fill();
    pen.stroke();
  }
  canvas.ariaBusy = String(gliding);
  if (gliding) redraw();
}

function redraw() {
  canvas.ariaBusy = "true";
  if (!requested) requestAnimationFrame(draw);
  requested = true;
}

function turn(right, down) {
  camera.yaw -= right;
  camera.pitch = Math.max(-Math.PI / 2, Math.min(Math.PI / 2, camera.pitch + down));
  redraw();
}

function stop() {
  playing = clearTimeout(playing);
  find("button").textContent = "Play";
}

function play(index) {
  stage.selectedIndex = index;
  show({ glide: index > 0 });
  find("button").textContent = "Stop";
  if (index + 1 < stage.length) playing = setTimeout(play, PAUSE_MS, index + 1);
  else stop();
}

function chooseRun(event) {
  stop();
  offer(seed, runs());
  if (event?.target !== seed) stage.replaceChildren();
  offer(stage, frames(), frames().length - 1);
  show({ glide: false });
}

curriculum.onchange = seed.onchange = chooseRun;
stage.onchange = () => (stop(), show({ glide: true }));
axes.onchange = () => show({ glide: true });
colour.onchange = () => show({ glide: false });
find("input").oninput = redraw;
find("button").onclick = () => (playing ? stop() : play(0));
canvas.onpointerdown = (start) => {
  let last = start;
  canvas.setPointerCapture(start.pointerId);
  canvas.onpointermove = (event) => {
    turn((event.clientX - last.clientX) / 120, (event.clientY - last.clientY) / 120);
    last = event;
  };
};
canvas.onlostpointercapture = () => (canvas.onpointermove = null);
canvas.onkeydown = (event) => {
  const way = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
  if (!(event.key in way)) return;
  event.preventDefault();
  turn(...way[event.key].map((sign) => 0.15 * sign));
};

root.classList.toggle("long-names", data.curricula.some(({ name }) => name.length > 18));
// Start on a curriculum that goes beyond stage 0, and so has something to watch.
const pretrained = data.curricula.findIndex(({ runs }) => runs[0].frames.at(-1).name[0] !== "0");
offer(curriculum, data.curricula, Math.max(0, pretrained));
chooseRun();
new ResizeObserver(redraw).observe(canvas);
