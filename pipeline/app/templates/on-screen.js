// Who is in the shot and the scene at a time, and when each of them is next seen.
const ROUNDING_S = 0.002; // a player cuts its position to milliseconds, which may fall just before a shot's first frame
const GLANCE_S = 0.5; // a face that is lost for less than this has not left

class OnScreen {
  constructor({ duration, shots }, pictureUrl) {
    Object.assign(this, { duration, shots, pictureUrl, scenes: new Map(), starts: new Map() });
    for (const shot of shots) {
      if (!this.scenes.has(shot.scene)) this.scenes.set(shot.scene, new Map());
      for (const face of shot.faces.filter((each) => each.person)) {
        const people = this.scenes.get(shot.scene), earlier = people.get(face.person);
        const seconds = face.spans.reduce((sum, [start, end]) => sum + end - start, earlier?.seconds ?? 0);
        people.set(face.person, { ...face, seconds, is_doubtful: face.is_doubtful && (earlier?.is_doubtful ?? true) });
        if (!this.starts.has(face.person)) this.starts.set(face.person, []);
        this.starts.get(face.person).push(...face.spans.map(([start]) => start));
      }
    }
  }

  shotAt(time) {
    const shot = this.shots.findLast((each) => each.start <= time + ROUNDING_S) ?? this.shots[0];
    return shot && time <= shot.end + GLANCE_S ? shot : null;
  }

  inShot(shot, time) {
    return shot.faces.map((face) => {
      const [showsFace, showsBody] = [face.spans, face.faceless].map((spans) => spans.some(([start, end]) => start - GLANCE_S <= time && time <= end + GLANCE_S));
      const isInView = showsFace || showsBody;
      const starts = this.starts.get(face.person) ?? face.spans.map(([start]) => start);
      return { ...face, isInView, isFaceless: isInView && !showsFace, next: starts.find((start) => (isInView ? start >= shot.end - ROUNDING_S : start > time)) };
    });
  }

  // The named first, and then by time on screen in the scene.
  restOfScene(shot, time) {
    return [...this.scenes.get(shot.scene).values()]
      .filter(({ person }) => !shot.faces.some((face) => face.person === person))
      .sort((a, b) => !a.name - !b.name || b.seconds - a.seconds)
      .map((face) => ({ ...face, next: this.starts.get(face.person).find((start) => start > time) }));
  }
}

function whenText({ person, isInView, next }, time) {
  if (next === undefined) return person ? (isInView ? "Not seen after this shot" : "Not seen again") : isInView ? "" : "Earlier in this shot";
  const wait = Math.max(1, Math.floor(next) - Math.floor(time));
  return `${isInView ? "Again" : "Next"} at ${clock(Math.floor(next))}, in ${wait < 90 ? `${wait}\xa0s` : `${Math.round(wait / 60)}\xa0min`}`;
}

function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

// Rows are made again only when the people change, so that pictures do not blink and a name can be selected.
function showFaces(list, faces, film, time) {
  const key = JSON.stringify(faces.map((face) => [film.pictureUrl(face.picture), face.name, face.role, face.is_doubtful]));
  if (list.shown !== key) {
    list.shown = key;
    refill(list, ...faces.map(({ name, role, is_doubtful: isDoubtful, picture: number }) => el("li", { className: !name ? "unidentified" : isDoubtful ? "doubtful" : "" },
      picture(film.pictureUrl(number), ""),
      el("div", {}, el("b", { className: "name" }, !name ? "Unidentified" : isDoubtful ? `Probably ${name}` : name), role && el("span", { className: "role" }, `as ${role}`), el("span", { className: "when" })))));
  }
  faces.forEach((face, index) => {
    list.children[index].classList.toggle("away", face.isInView === false);
    setText(list.children[index].querySelector(".when"), [face.isFaceless && "No face visible", whenText(face, time)].filter(Boolean).join(" · "));
  });
}

function showPeople(film, time, isPaused) {
  const shot = film.shotAt(time), faces = shot ? film.inShot(shot, time) : [], others = shot ? film.restOfScene(shot, time) : [];
  if (isPaused) faces.sort((a, b) => b.isInView - a.isInView); // while it plays, rows that swap are hard to read
  setText(byId("no-face"), !shot ? "This is past the end of what was processed." : faces.length ? "No face is in view just now." : "No face is in view.");
  byId("no-face").hidden = faces.some((face) => face.isInView);
  byId("scene").hidden = !others.length;
  showFaces(byId("shot").querySelector("ul"), faces, film, time);
  showFaces(byId("scene").querySelector("ul"), others, film, time);
}
