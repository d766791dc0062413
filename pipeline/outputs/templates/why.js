// Why a track has its answer, in plain words. Both the sentence and the chart come from the result's evidence terms.
const TERMS = [
  { key: "prior", step: "Before looking" },
  { key: "photos", step: "Against the cast photos", pro: (name) => `it looks like the photo of ${name}`, con: (name) => `it looks little like the photo of ${name}` },
  {
    key: "views",
    step: "With the film's other faces",
    pro: (name) => `it matches other faces in the film that are taken for ${name}`,
    con: (name) => `the film's other faces do not tie it to ${name}`,
  },
  { key: "context", step: "With the scene and clothes", pro: () => "the scene around it fits", con: () => "the scene around it does not fit" },
  {
    key: "other_faces",
    step: "With the others in the frame",
    pro: () => "the other likely people are already in the frame",
    con: (name) => `another face in the frame is more likely ${name}`,
  },
];
const BODY_TERMS = [
  { key: "prior", step: "Before looking" },
  { key: "clothes", step: "With the clothes and hair", pro: "the clothes and hair match" },
  { key: "place", step: "With the place in the picture", pro: "they are in that place in another shot from this camera" },
  { key: "cutting", step: "With the cutting", pro: "the film cuts between this shoulder and their face" },
];
const NOTABLE_LOG_ODDS = 0.4;
const listed = (parts) => parts.join(", and ");

function whySentence(track) {
  const { actor, evidence, probability } = track;
  if (track.corrected) return actor ? `You said that this is ${actor}.` : "You said that this is nobody in the cast.";
  if (track.library_probability) {
    const [best] = track.candidates.filter((each) => each.name);
    const source = `This person is named ${best?.name ?? actor} elsewhere in your library, and the faces match (${percent(track.library_probability)} sure).`;
    return actor ? source : `${source} This one face is too doubtful to be given the name.`;
  }
  if (track.joined_to) return `This face is too poor to recognise, but it is on the same body as the face of track ${track.joined_to}.`;
  if (!evidence) return actor ? `This person is ${actor}, and it is ${percent(probability)} sure that this face is theirs.` : "There is no photo or named face to compare this one with.";
  const terms = TERMS.slice(1).map((term) => ({ ...term, value: evidence[term.key] })).sort((a, b) => Math.abs(b.value) - Math.abs(a.value));
  const reasons = (sign) => terms.filter((term) => sign * term.value >= NOTABLE_LOG_ODDS).slice(0, 2).map((term) => term[sign > 0 ? "pro" : "con"](evidence.name));
  const [main, despite] = actor ? [reasons(1), reasons(-1)] : [reasons(-1), reasons(1)];
  const chance = percent(track.candidates.find((each) => each.name === evidence.name)?.probability ?? 0);
  if (!actor && chance === "<1%") return "This face is not given a name, because it matches nobody in the cast.";
  const verdict = actor ? `This is taken for ${actor}, ${percent(probability)} sure` : `This may be ${evidence.name}, but ${chance} is too little to give the name`;
  const because = main.length ? `${actor ? ", because" : ":"} ${listed(main)}` : "";
  return `${verdict}${because}.${despite.length ? ` ${actor ? "Against that" : "In its favour"}, ${listed(despite)}.` : ""}`;
}

function whyBodySentence({ person, actor, corrected, probability, evidence }, name, likeliest, face) {
  if (corrected) return actor ? `You said that this is ${actor}.` : "You said that this is somebody else.";
  if (face) return `This is taken for ${name}, ${percent(probability)} sure, because their face shows on this body at ${clock(face.start)}, in the same shot.`;
  if (!person || !evidence) return `No face shows, and nothing else says clearly enough that this is ${likeliest ?? "one of the scene's people"}.`;
  const reasons = BODY_TERMS.slice(1).filter(({ key }) => evidence[key] >= NOTABLE_LOG_ODDS).sort((a, b) => evidence[b.key] - evidence[a.key]);
  return `No face shows. This is taken for ${name}, ${percent(probability)} sure, because ${listed(reasons.map((term) => term.pro)) || "nobody else is likely"}.`;
}

// The chance of the name after each kind of evidence. The last bar is the track's own probability.
function whyChart({ evidence }, terms) {
  let logOdds = 0;
  const rows = terms.flatMap(({ key, step }) => {
    const chance = 1 / (1 + Math.exp(-(logOdds += evidence[key])));
    return [el("span", {}, step), el("span", {}, el("i", { style: `width: ${100 * chance}%` })), el("b", {}, percent(Math.min(chance, 0.9999)))];
  });
  return el("div", { className: "terms" }, ...rows);
}
