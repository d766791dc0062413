// A lane for the scenes and one for each person, over a window of the film that can be narrowed and follows playback.
function timeline(film, player, signal) {
  const whole = film.info.duration, view = { start: 0, length: whole };
  const [list, ticks] = [el("div", { id: "lanes" }), el("div", { id: "ticks" })];
  const pan = el("input", { type: "range", id: "pan", min: 0, max: 1, step: "any", ariaLabel: "Move along the film", hidden: true });

  function lane({ key, label, spans, thinSpans = [], colourFor }) {
    const canvas = el("canvas", { role: "slider", tabIndex: 0, ariaLabel: `Timeline of ${label}`, ariaValueNow: player.now, ariaValueMin: 0, ariaValueMax: whole, "data-key": key });
    canvas.onclick = (event) => player.seek(view.start + (view.length * event.offsetX) / canvas.clientWidth);
    canvas.onfocus = movePlayhead;
    canvas.onkeydown = (event) => {
      const goals = { ArrowLeft: neighbour(spans, player.now, -1), ArrowRight: neighbour(spans, player.now, 1), Home: spans[0], End: spans.at(-1) };
      const step = { ArrowUp: -1, ArrowDown: 1 }[event.key], all = [...list.querySelectorAll("canvas")];
      if (step) all[all.indexOf(canvas) + step]?.focus();
      else if (!(event.key in goals)) return;
      else if (goals[event.key]) player.seek(goals[event.key].start);
      event.preventDefault();
    };
    Object.assign(canvas, { spans, thinSpans, colourFor });
    return el("div", { className: "lane" }, el("span", { title: label }, label), el("div", { className: "strip" }, canvas));
  }

  function fill() {
    const scenes = { key: "scenes", label: "Scenes", spans: film.data.scenes, colourFor: (scene) => (scene.id % 2 ? "#8b939f" : "#b9bfc8") };
    const people = film.data.people.map((person) => (
      { key: `lane ${person.id}`, label: film.nameOf(person), spans: person.appearances, thinSpans: person.faceless_appearances, colourFor: () => film.colourOf(person.id) }));
    paged(list, [scenes, ...people], 13, lane, draw);
  }

  function draw() {
    for (const canvas of list.querySelectorAll("canvas")) {
      const { pen, width, height } = surface(canvas), scale = width / view.length;
      for (const [spans, bar] of [[canvas.thinSpans, height / 3], [canvas.spans, height]]) {
        for (const span of spans) {
          pen.fillStyle = canvas.colourFor(span);
          pen.fillRect((span.start - view.start) * scale, (height - bar) / 2, Math.max(1, (span.end - span.start) * scale), bar);
        }
      }
    }
    ticks.replaceChildren(...[0, 1, 2, 3, 4].map((i) => el("span", {}, clock(view.start + (i * view.length) / 4))));
    Object.assign(pan, { hidden: view.length === whole, value: view.start / (whole - view.length || 1) });
    movePlayhead();
  }

  function movePlayhead() {
    list.style.setProperty("--playhead", `${(100 * (player.now - view.start)) / view.length}%`);
    if (document.activeElement?.spans) Object.assign(document.activeElement, { ariaValueNow: player.now, ariaValueText: clock(player.now) });
  }

  function look(start, length = view.length) {
    view.length = clamp(length, Math.min(5, whole), whole);
    view.start = clamp(start, 0, whole - view.length);
    draw();
  }

  const zoom = (factor) => look(player.now - Math.max(5, view.length * factor) / 2, view.length * factor);
  pan.oninput = () => look(pan.value * (whole - view.length));
  let followed = player.now;
  player.addEventListener("time", () => {
    const isOutside = player.now < view.start || player.now > view.start + view.length;
    if (isOutside && player.now !== followed && view.length < whole) look(player.now - view.length / 10);
    followed = player.now;
    movePlayhead();
  });
  film.addEventListener("change", fill, { signal });
  new ResizeObserver(draw).observe(ticks);
  fill();
  const zooms = el("div", { className: "row" }, button("Zoom in", () => zoom(1 / 3)), button("Zoom out", () => zoom(3)), pan);
  return el("div", { className: "card" }, list, el("div", { className: "lane" }, el("span", {}), ticks), zooms);
}
