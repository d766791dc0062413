// A track explains itself.
const detail = byId("detail");
const nameOf = (candidate) => candidate.name ?? "Nobody in the cast";

function openDetail(title, ...content) {
  byId("detail-title").textContent = title;
  byId("detail-body").replaceChildren(...content.filter(Boolean));
  if (!detail.open) detail.showModal();
}

function beliefChart(track) {
  const svg = (tag, attributes, text = "") => {
    const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    node.textContent = text;
    return node;
  };
  const values = [0, ...track.belief], high = Math.max(1, ...values), low = Math.min(-1, ...values);
  const points = values.map((value, i) => [44 + (400 * i) / track.belief.length, 12 + (86 * (high - value)) / (high - low)]);
  const [[, even]] = points, [lastX, lastY] = points.at(-1);
  const chart = svg("svg", { viewBox: "0 0 500 110", role: "img", "aria-label": "Log-odds after each face" });
  chart.append(
    svg("line", { x1: 44, x2: 444, y1: even, y2: even, stroke: "#888", "stroke-dasharray": 3 }),
    svg("text", { x: 4, y: even + 4, fill: "#888" }, "even"),
    svg("polyline", { points: points.join(" "), fill: "none", stroke: colourOf(track), "stroke-width": 2.5 }),
    ...points.slice(1, 60).map(([cx, cy]) => svg("circle", { cx, cy, r: 3.5, fill: colourOf(track) })),
    svg("text", { x: lastX + 9, y: lastY + 4, fill: "currentColor" }, values.at(-1).toFixed(1)),
  );
  return chart;
}

function showTrack(track) {
  seek(track.anchor[0]);
  const leading = track.actor ?? track.candidates.find((each) => each.name)?.name ?? track.runner_up?.name;
  const watch = button("Show in the player", () => (detail.close(), seek(track.anchor[0], true)));
  const mark = (text, action) => (status) => button(text, () => choose([track], action, "", status));
  openDetail(
    `Track ${track.id}: ${labelOf(track)}`,
    el("div", { className: "row spread" }, note(`${clock(track.start)}–${clock(track.end)} · shot ${track.shot}`), watch),
    el("h4", {}, `Distinct views (${track.view_count})`),
    el("div", { className: "row" }, ...track.views.map((id) => picture(id, "face large"))),
    figures([
      [track.actor ?? "Nobody in the cast", percent(track.probability)],
      ["Runner-up", track.runner_up ? `${nameOf(track.runner_up)}, ${percent(track.runner_up.probability)}` : "none"],
      ["Margin", track.margin >= 99 ? "no rival" : track.margin.toFixed(1)],
      ["Frames sampled", track.frames],
      ["Faces embedded", track.observations],
      ["Effective samples", track.n_eff.toFixed(1)],
    ]),
    !track.actor && track.runner_up?.probability > track.probability && note("The runner-up leads, but is not likely enough to be given as a name. "),
    track.corrected && note("You set this one yourself."),
    track.changed_by_joint_naming && note("Its best name went to another face in the same frame. In a mirror or a split screen that is wrong."),
    track.belief.length && el("h4", {}, `Belief in ${leading} from the photos, face by face (log-odds)`),
    track.belief.length && beliefChart(track),
    track.belief.length && track.log_odds !== null && note(`With the prior and the film's other tracks: ${track.log_odds.toFixed(1)}.`),
    el("h4", {}, "Correct this track"),
    nameForm([track], `track ${track.id}`, mark("Not in the cast", "unknown"), mark("Not a face", "reject")),
  );
}

function trackButton(track) {
  const doubt = track.actor ? percent(track.probability) : track.runner_up && `or ${nameOf(track.runner_up)}`;
  const margin = track.margin < 99 ? ` · margin ${track.margin.toFixed(1)}` : "";
  const text = el("span", {}, el("b", {}, labelOf(track)), doubt && note(doubt), note(clock(track.start) + margin));
  return el("button", { className: "with-face", onclick: () => showTrack(track) }, picture(track.views[0], "face"), text);
}

function showPerson(person) {
  const list = el("div", { className: "grid dense", style: "margin-top: 12px" });
  openDetail(`${person.label}: ${counted(tracksOf.get(person.id).length, "track")}`, paged(list, tracksOf.get(person.id), 40, trackButton));
}

byId("detail-close").onclick = () => detail.close();
