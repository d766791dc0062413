// One film's result, with the look-ups that every component needs. It fires "change" when it is loaded again.
const UNLISTED = "Unidentified";
const NO_FACE = "no face visible";
const SURE = 0.9; // below it, a name is shown as a guess, as in the players
const ROUNDING_S = 0.001; // of stored times

class Film extends EventTarget {
  constructor(data, pictureUrl) {
    super();
    this.pictureUrl = pictureUrl;
    // In the app: answers that are saved and not yet in the result, by track and by person.
    this.saidOfTracks = new Map();
    this.saidOfPeople = new Map();
    this.load(data);
  }

  load(data) {
    this.data = data;
    this.info = data.film;
    // In a library, someone with no name goes by their id there, on every page. The film itself knows them by number.
    for (const person of data.people) {
      person.ownLabel = person.label;
      if (!isNamed(person) && data.library_ids?.[person.id]) person.label = `Person ${data.library_ids[person.id]}`;
    }
    this.people = new Map(data.people.map((person) => [person.id, person]));
    const bodies = data.body_tracks.map((body) => ({ ...body, isBody: true, views: [body.picture], candidates: [] }));
    this.tracks = new Map([...data.tracks, ...bodies].map((track) => [track.id, track]));
    this.onBodies = new Set(bodies.filter((body) => body.person).flatMap((body) => body.unclear_faces));
    [this.byPerson, this.byShot] = [new Map(), new Map()];
    for (const track of this.tracks.values()) {
      for (const [groups, key] of [[this.byPerson, track.person], [this.byShot, track.shot]]) {
        if (!groups.has(key)) groups.set(key, []);
        groups.get(key).push(track);
      }
    }
    this.changed();
  }

  changed() {
    this.dispatchEvent(new Event("change"));
  }

  tracksOf = (personId) => this.byPerson.get(personId) ?? [];
  faceTracksOf = (personId) => this.tracksOf(personId).filter((track) => !track.isBody);
  tracksIn = (shot) => this.byShot.get(shot.id) ?? [];
  shotAt = (time) => this.data.shots.findLast((shot) => shot.start <= time + ROUNDING_S) ?? this.data.shots[0];
  sceneOf = (shot) => this.data.scenes[shot.scene - 1];
  tracksAt = (time) => this.tracksIn(this.shotAt(time)).filter(({ start, end }) => start <= time + ROUNDING_S && time + ROUNDING_S < end);
  nameOf = (person) => this.saidOfPeople.get(person.id)?.label ?? person.label;
  labelOf = (track) => this.saidOfTracks.get(track.id)?.label ?? this.people.get(track.person)?.label ?? track.actor ?? UNLISTED;
  colourOf = (personId) => (personId ? this.data.colours[(personId - 1) % this.data.colours.length] : "#c3c8cf");
  picture = (id, className) => picture(this.pictureUrl(id), className);
  middleOf = (track) => track.boxes[track.boxes.length >> 1][0];
  stillAt = (time) => this.pictureUrl(this.sceneOf(this.shotAt(time)).keyframe);
  photoOf = (name) => null; // the app has the cast's photos
  isDoubtful = (track) => Boolean(track.actor) && track.probability < SURE && !this.saidOfTracks.has(track.id);
  hedged = (track) => (this.isDoubtful(track) ? `Probably ${this.labelOf(track)}` : this.labelOf(track));

  // One track for each person, the largest face first, and then those who are nobody's.
  inViewAt(time) {
    const size = (track) => (track.isBody ? 0 : boxAt(track, time)[3]);
    const tracks = this.tracksAt(time).filter((track) => !this.onBodies.has(track.id) || track.person).sort((a, b) => size(b) - size(a));
    return tracks.filter((track, place) => !track.person || tracks.findIndex((other) => other.person === track.person) === place);
  }

  // In the shot at that time: the one that is in view, or else the one that was or will be soonest.
  nearestTrackOf(personId, time) {
    const away = (track) => Math.max(track.start - time, time - track.end), theirs = (track) => track.person === personId;
    return this.inViewAt(time).find(theirs) ?? this.tracksIn(this.shotAt(time)).filter(theirs).sort((a, b) => away(a) - away(b))[0];
  }

  // An appearance starts halfway to the sample before, when the face may not be there yet.
  arrivalOf = (personId, { start }) => this.faceTracksOf(personId).find((track) => track.start === start)?.boxes[0][0] ?? start;
}

// The ids of a track's pictures. Its portrait is much sharper than its other views, so that comes first.
const facesOf = (track) => [...new Set([track.portrait ?? track.views[0], ...track.views.slice(1)])];
const faceOf = (track) => facesOf(track)[0];
const isPlaceholder = (name) => /^person \d+( \(.*\))?$/i.test(name);
const isNamed = (person) => Boolean(person.name) && !isPlaceholder(person.name);

// The start of the span after this moment, or of the one before. Just after a start, "before" passes it by.
function neighbour(spans, time, step) {
  return step > 0 ? spans.find((span) => span.start > time + 2 * ROUNDING_S) : spans.findLast((span) => span.start < time - 0.5);
}
