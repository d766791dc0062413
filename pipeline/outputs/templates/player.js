// The player. Its controls are its own, since the browser's would show another clock, and the bare film in full screen.
// `now` is on the result's clock, and moves even where the film cannot be played. It fires "time" when that changes.
class Player extends EventTarget {
  offset = 0; // what the browser's clock adds to ours
  eyes = [1, 1];
  isReady = false;
  hasMoved = false; // until it has, the poster shows
  marked = null;
  stopAt = Infinity;

  constructor(film, onOpenTrack, signal) {
    super();
    const { info } = (this.film = film);
    this.now = info.start;
    this.video = el("video", { id: "player", preload: "auto", playsInline: true, onclick: () => this.toggle() });
    this.boxes = boxesLayer(film, onOpenTrack);
    this.message = el("div", { id: "no-player", hidden: true, role: "status" });
    const shape = info.stereo ? `${info.stereo.eye_width} / ${info.stereo.eye_height}` : `${info.width} / ${info.height}`;
    this.screen = el("div", { className: "screen", style: `aspect-ratio: ${shape}` }, this.video, this.poster(), this.boxes, this.message);
    this.stage = el("div", { id: "stage" }, this.screen, this.controls());
    this.node = el("section", { className: "watch" }, this.stage);
    const follow = () => {
      if (!this.isReady) return;
      if (!this.video.seeking) this.now = this.video.currentTime - this.offset;
      if (this.now >= this.stopAt - 1.5 / info.fps) {
        this.video.pause();
        this.seek(this.stopAt - 1 / info.fps, this.marked);
        this.dispatchEvent(new Event("spanend"));
      }
      this.show();
    };
    const everyFrame = () => this.video.paused || (follow(), (this.frame = requestAnimationFrame(everyFrame)));
    this.video.addEventListener("play", () => (cancelAnimationFrame(this.frame), everyFrame()));
    for (const name of ["pause", "seeked", "timeupdate", "volumechange"]) this.video.addEventListener(name, follow);
    for (const name of ["waiting", "seeking", "seeked", "playing"]) {
      this.video.addEventListener(name, () => this.screen.classList.toggle("waiting", name === "waiting" || name === "seeking"));
    }
    const sizes = new ResizeObserver(() => this.show());
    sizes.observe(this.screen);
    film.addEventListener("change", () => this.show(), { signal });
    signal?.addEventListener("abort", () => {
      sizes.disconnect();
      this.isReady = false;
      this.video.removeAttribute("src");
      this.video.load();
    });
  }

  poster() {
    const { data } = this.film, fullest = data.scenes.reduce((best, scene) => (scene.people.length > best.people.length ? scene : best));
    const play = Object.assign(iconButton("play", "Play the film", () => this.toggle()), { id: "big-play" });
    this.posterTime = (fullest.start + fullest.end) / 2;
    return (this.cover = el("div", { id: "poster", onclick: ({ target }) => play.contains(target) || this.toggle() }, this.film.picture(fullest.keyframe, ""), play));
  }

  // The bar, with a picture of the moment under the pointer.
  seeker() {
    const { start, duration } = this.film.info, [still, label] = [picture(BLANK, ""), el("span", {})];
    const preview = el("div", { id: "preview", hidden: true }, still, label);
    this.bar.onpointermove = ({ clientX }) => {
      const { left, width } = this.bar.getBoundingClientRect(), share = clamp((clientX - left) / width, 0, 1), time = start + share * (duration - start);
      const address = this.film.stillAt(time);
      if (still.address !== address) still.src = still.address = address;
      Object.assign(preview, { hidden: false }).style.left = `clamp(70px, ${100 * share}%, 100% - 70px)`;
      label.textContent = clock(time);
    };
    this.bar.onpointerleave = this.bar.onpointercancel = () => (preview.hidden = true);
    return el("div", { className: "seeker" }, this.bar, preview);
  }

  toggleFullScreen() {
    if (document.fullscreenElement) document.exitFullscreen();
    else if (document.fullscreenEnabled) this.node.requestFullscreen();
    else this.node.classList.toggle("fills-window"); // an iPhone
  }

  controls() {
    const { start, duration } = this.film.info;
    this.playButton = iconButton("play", "Play", () => this.toggle());
    this.soundButton = iconButton("sound", "Mute", () => (this.video.muted = !this.video.muted));
    this.time = el("span", { className: "time" });
    this.bar = el("input", { type: "range", min: start, max: duration, step: "any", ariaLabel: "Position" });
    this.bar.oninput = () => this.seek(this.bar.valueAsNumber);
    this.bar.onkeydown = (event) => {
      const step = { ArrowLeft: -5, ArrowRight: 5 }[event.key];
      if (step) event.preventDefault(), this.seek(this.now + step);
    };
    this.volume = el("input", { type: "range", id: "volume", min: 0, max: 1, step: 0.05, ariaLabel: "Volume" });
    this.volume.oninput = () => Object.assign(this.video, { volume: this.volume.valueAsNumber, muted: false });
    const speed = el("select", { ariaLabel: "Speed" }, ...[0.5, 0.75, 1, 1.25, 1.5, 2].map((value) => el("option", { value, selected: value === 1 }, `${value}×`)));
    speed.onchange = () => (this.video.playbackRate = this.video.defaultPlaybackRate = Number(speed.value));
    this.fullButton = iconButton("full", "Full screen", () => this.toggleFullScreen());
    return el("div", { className: "controls" }, this.seeker(), this.playButton, this.time, this.soundButton, this.volume, speed, this.fullButton);
  }

  // Half a frame on: a stored time is rounded, and may lie just inside the frame before.
  get target() {
    return this.now + this.offset + 0.5 / this.film.info.fps;
  }

  ready(offset = 0) {
    Object.assign(this, { offset, isReady: true });
    this.message.hidden = true;
    this.video.currentTime = this.target;
    const { stopAt, marked } = this;
    if (this.isWanted) this.toggle(), Object.assign(this, { stopAt, marked });
  }

  fail(...words) {
    this.isReady = false;
    this.video.pause();
    this.screen.classList.remove("waiting");
    refill(this.message, el("div", {}, ...words)).hidden = false;
  }

  toggle() {
    Object.assign(this, { isWanted: !this.isReady, marked: null, hasMoved: true });
    if (!this.isReady) return;
    if (this.video.paused) this.video.play().catch(() => {}); // refused if it is paused again first
    else this.video.pause();
  }

  playSpan({ start, end }) {
    if (!this.video.paused) return this.video.pause();
    const { marked } = this;
    this.seek(start);
    this.toggle();
    Object.assign(this, { marked, stopAt: end });
  }

  seek(time, marked = null) {
    const { start, duration, fps } = this.film.info;
    Object.assign(this, { now: clamp(time, start, duration - 1 / fps), marked, stopAt: Infinity });
    this.hasMoved ||= time > start;
    if (this.isReady) this.video.currentTime = this.target;
    this.show();
  }

  showFace(track) {
    this.video.pause();
    this.seek(this.film.middleOf(track), track.id);
  }

  reveal() {
    this.stage.scrollIntoView({ block: "center" });
  }

  show() {
    const { video, film } = this;
    this.playButton.show(...(video.paused ? ["play", "Play"] : ["pause", "Pause"]));
    this.soundButton.show(...(video.muted ? ["muted", "Unmute"] : ["sound", "Mute"]));
    this.node.classList.toggle("playing", !video.paused);
    this.cover.hidden = this.hasMoved ||= !video.paused || this.marked !== null;
    this.volume.value = video.muted ? 0 : video.volume;
    this.bar.value = this.now;
    this.bar.ariaValueText = clock(this.now);
    this.time.textContent = `${clock(this.now)} / ${clock(film.info.duration)}`;
    this.boxes.draw(this.now, this.marked, video.videoWidth / video.videoHeight || film.info.width / film.info.height, this.eyes);
    this.dispatchEvent(new Event("time"));
  }
}
