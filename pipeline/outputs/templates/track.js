// The dialog in which a track explains itself. Opening it leaves the player alone.
const detailTitle = el("h2", { id: "detail-title" }), detailBody = el("div", { id: "detail-body" });
const detail = el("dialog", { id: "detail", "aria-labelledby": "detail-title", onclick: (event) => event.target === detail && detail.close() },
  el("div", {}, el("div", { className: "row spread" }, detailTitle, button("Close", () => detail.close())), detailBody));
document.body.append(detail);

function openDetail(title, ...content) {
  detailTitle.textContent = title;
  refill(detailBody, ...content);
  if (!detail.open) detail.showModal();
  else detail.querySelector("button").focus();
}

// `corrections` is what this page offers for putting it right.
function showTrack(film, track, showFace, corrections) {
  const compared = track.evidence?.name ?? track.actor, photo = !track.isBody && film.photoOf(compared);
  const watch = button("Show in the player", () => (detail.close(), showFace(track)));
  openDetail(
    track.isBody ? `${film.labelOf(track)}, ${NO_FACE}` : film.hedged(track),
    el("div", { className: "row spread" }, note(joined(spanText(track), `shot ${track.shot}`, `track ${track.id}`)), watch),
    el("div", { className: "row views" }, ...facesOf(track).slice(0, photo ? 3 : 4).map((id) => film.picture(id, "face large")),
      photo && el("figure", { className: "photo" }, picture(photo, "face large"), el("figcaption", { className: "soft small" }, `Photo of ${compared}`))),
    ...(track.isBody ? aboutBody(film, track) : aboutFace(track)),
    corrections,
  );
}

function aboutBody(film, body) {
  const likeliest = film.people.get(body.evidence?.person)?.label;
  return [
    el("p", { className: "why" }, whyBodySentence(body, film.labelOf(body), likeliest, film.tracks.get(body.carried_from))),
    likeliest && el("h3", {}, `The chance that it is ${likeliest}, as each kind of evidence is added`),
    likeliest && whyChart(body, BODY_TERMS),
  ];
}

function aboutFace(track) {
  const { runner_up: rival, evidence } = track;
  return [
    el("p", { className: "why" }, whySentence(track)),
    track.actor && rival?.probability >= 0.01 && el("p", { className: "soft" }, `The next likeliest is ${rival.name ?? "somebody who is not in the cast"}, at ${percent(rival.probability)}.`),
    track.duplicate && el("p", { className: "soft" }, "Two faces in this frame are taken for this person: a mirror, a poster, a split screen or a mistake. The time counts once."),
    evidence && el("h3", {}, `The chance that it is ${evidence.name}, as each kind of evidence is added`),
    evidence && whyChart(track, TERMS),
    el("p", { className: "soft small" }, `${counted(track.observations, "picture")} of this face ${track.observations === 1 ? "was" : "were"} compared` +
      (track.observations === 1 ? "." : `. Pictures that are alike count for less, so together they count as ${track.n_eff.toFixed(1)} separate looks at it.`)),
  ];
}

function doubtText(track) {
  if (track.isBody) return joined(NO_FACE, track.corrected ? "confirmed" : track.person && `${percent(track.probability)} sure`);
  if (track.corrected) return "confirmed";
  if (track.actor) return `${percent(track.probability)} sure`;
  return track.runner_up?.probability >= 0.01 ? `${track.runner_up.name}? ${percent(track.runner_up.probability)}` : "";
}

const MAYBE = 0.1;
const maybeOf = (track) => !track.actor && !track.corrected && track.runner_up?.probability >= MAYBE && track.runner_up.name;

function trackButton(film, track, openTrack) {
  const maybe = !film.saidOfTracks.has(track.id) && maybeOf(track);
  const text = el("span", {}, el("b", {}, maybe ? `Maybe ${maybe}` : film.hedged(track)), note(joined(clock(track.start), maybe ? percent(track.runner_up.probability) : doubtText(track))), track.duplicate && note("twice in the frame"));
  return el("button", { className: "with-face", onclick: () => openTrack(track), "data-key": `track ${track.id}` }, film.picture(faceOf(track), "face"), text);
}
