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

const TERMS = {
  prior: "Before looking",
  photos: "This face against the photos",
  views: "The film's other faces",
  context: "Who is about, and clothes",
  other_faces: "Others in the frame",
};

function evidenceBars({ evidence }) {
  const rows = Object.entries(TERMS).map(([key, label]) => [label, evidence[key]]);
  rows.push(["In all", rows.reduce((total, [, value]) => total + value, 0)]);
  const widest = Math.max(4, ...rows.map(([, value]) => Math.abs(value)));
  const bar = (value) => el("i", { className: value < 0 ? "against" : "for", style: `width: ${(50 * Math.abs(value)) / widest}%` });
  const signed = (value) => (Math.abs(value) < 0.05 ? "0.0" : `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(1)}`);
  return el("div", { className: "terms" }, ...rows.flatMap(([label, value]) => [el("span", {}, label), el("span", {}, bar(value)), el("b", {}, signed(value))]));
}

function showTrack(track) {
  seek(track.anchor[0]);
  const leading = track.evidence?.name ?? track.actor ?? track.candidates.find((each) => each.name)?.name ?? track.runner_up?.name;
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
    track.library_probability && note(`The name comes from your library, whose other films show this person (${percent(track.library_probability)} sure). `),
    track.changed_by_joint_naming && note("The other faces in this frame changed its answer. "),
    track.duplicate && note("Two faces in this frame are taken for this person: a mirror, a poster, a split screen or a mistake. The time counts once."),
    track.evidence && el("h4", {}, `For and against ${track.evidence.name} (log-odds)`),
    track.evidence && evidenceBars(track),
    track.belief.length && el("h4", {}, `Belief in ${leading} from the photos alone, face by face (log-odds)`),
    track.belief.length && beliefChart(track),
    el("h4", {}, "Correct this track"),
    nameForm([track], `track ${track.id}`, mark("Not in the cast", "unknown"), mark("Not a face", "reject")),
  );
}

function trackButton(track) {
  const doubt = track.actor ? percent(track.probability) : track.runner_up && `or ${nameOf(track.runner_up)}`;
  const margin = track.margin < 99 ? ` · margin ${track.margin.toFixed(1)}` : "";
  const text = el("span", {}, el("b", {}, labelOf(track)), doubt && note(doubt), note(clock(track.start) + margin), track.duplicate && note("twice in the frame"));
  return el("button", { className: "with-face", onclick: () => showTrack(track) }, picture(track.views[0], "face"), text);
}

function showPerson(person) {
  const list = el("div", { className: "grid dense", style: "margin-top: 12px" });
  openDetail(`${person.label}: ${counted(tracksOf.get(person.id).length, "track")}`, paged(list, tracksOf.get(person.id), 40, trackButton));
}

byId("detail-close").onclick = () => detail.close();
