// The player. Its controls are its own, since the browser's would show another clock, and the bare film in full screen.
// `now` is on the result's clock, and moves even where the film cannot be played. It fires "time" when that changes.
class Player extends EventTarget {
  offset = 0; // what the browser's clock adds to ours
  eyes = [1, 1];
  isReady = false;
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
    this.screen = el("div", { className: "screen", style: `aspect-ratio: ${shape}` }, this.video, this.boxes, this.message);
    this.stage = el("div", { id: "stage" }, this.screen, this.controls());
    this.node = el("section", { className: "watch" }, this.stage);
    const follow = () => {
      if (!this.isReady) return;
      if (!this.video.seeking) this.now = this.video.currentTime - this.offset;
      if (this.now >= this.stopAt - 1.5 / info.fps) {
        this.video.pause();
        this.seek(this.stopAt - 1 / info.fps, this.marked);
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
    const full = iconButton("full", "Full screen", () => {
      if (document.fullscreenElement) document.exitFullscreen();
      else if (document.fullscreenEnabled) this.node.requestFullscreen();
      else this.node.classList.toggle("fills-window"); // an iPhone
    });
    return el("div", { className: "controls" }, this.playButton, this.time, this.bar, this.soundButton, full);
  }

  // Half a frame on: a stored time is rounded, and may lie just inside the frame before.
  get target() {
    return this.now + this.offset + 0.5 / this.film.info.fps;
  }

  ready(offset = 0) {
    Object.assign(this, { offset, isReady: true });
    this.message.hidden = true;
    this.video.currentTime = this.target;
    if (this.isWanted) this.toggle();
  }

  fail(...words) {
    this.isReady = false;
    this.video.pause();
    this.screen.classList.remove("waiting");
    refill(this.message, el("div", {}, ...words)).hidden = false;
  }

  toggle() {
    Object.assign(this, { isWanted: !this.isReady, stopAt: Infinity, marked: null });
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
    this.bar.value = this.now;
    this.bar.ariaValueText = clock(this.now);
    this.time.textContent = `${clock(this.now)} / ${clock(film.info.duration)}`;
    this.boxes.draw(this.now, this.marked, video.videoWidth / video.videoHeight || film.info.width / film.info.height, this.eyes);
    this.dispatchEvent(new Event("time"));
  }
}
