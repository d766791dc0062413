// A lane for the scenes and one for each person, over a window of the film that can be narrowed.
const lanes = [];
const view = { start: 0, length: data.film.duration };

function lane(label, spans, colourFor) {
  const canvas = el("canvas", { role: "img", ariaLabel: `Timeline of ${label}` });
  canvas.onclick = (event) => seek(view.start + (view.length * event.offsetX) / canvas.clientWidth);
  lanes.push({ canvas, spans, colourFor });
  return el("div", { className: "lane" }, el("span", { title: label }, label), el("div", { className: "strip" }, canvas));
}

function drawLanes() {
  for (const { canvas, spans, colourFor } of lanes) {
    const { pen, width, height } = surface(canvas);
    const scale = width / view.length;
    for (const span of spans) {
      pen.fillStyle = colourFor(span);
      pen.fillRect((span.start - view.start) * scale, 0, Math.max(1, (span.end - span.start) * scale), height);
    }
  }
  byId("ticks").replaceChildren(...[0, 1, 2, 3, 4].map((i) => el("span", {}, clock(view.start + (i * view.length) / 4))));
  movePlayhead();
}

function movePlayhead() {
  byId("lanes").style.setProperty("--playhead", `${(100 * (now - view.start)) / view.length}%`);
}

function zoom(factor) {
  const whole = data.film.duration;
  view.length = Math.min(whole, Math.max(5, view.length * factor));
  view.start = Math.max(0, Math.min(whole - view.length, now - view.length / 2));
  Object.assign(byId("pan"), { hidden: view.length === whole, value: view.start / (whole - view.length || 1) });
  drawLanes();
}

byId("zoom-in").onclick = () => zoom(1 / 3);
byId("zoom-out").onclick = () => zoom(3);
byId("pan").oninput = (event) => {
  view.start = event.target.value * (data.film.duration - view.length);
  drawLanes();
};
