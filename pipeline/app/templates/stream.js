// Give the player its film: the file itself where that is safe, or else pieces that the server converts as they are asked for.
const AHEAD_S = { playing: 20, paused: 1.5 }, BEHIND_S = 30;

async function playFromServer(player, signal) {
  const { video, film } = player, Source = window.MediaSource ?? window.ManagedMediaSource;
  player.screen.classList.add("waiting");
  try {
    const ways = await ask(`films/${film.id}/ways`);
    if (signal.aborted) return;
    if (ways.direct) {
      video.src = `api/films/${film.id}/file`;
      const failed = nextEvent(video, "error"), { type } = await Promise.race([nextEvent(video, "loadedmetadata"), failed]);
      if (type !== "error" && video.videoWidth) {
        player.ready();
        await failed; // damage that the browser cannot pass, and the converter can
        Object.assign(player, { isReady: false, isWanted: !video.paused });
      }
    }
    const codecs = Object.keys(ways.types).find((each) => Source?.isTypeSupported(ways.types[each]));
    if (!codecs) throw new Error("This browser cannot play converted video. Use a current Firefox, Chrome or Safari.");
    if (!signal.aborted) await streamInto(player, new Source(), codecs, ways.types[codecs], signal);
  } catch (error) {
    if (!signal.aborted) player.fail(el("p", {}, error.message), error.command && commandBox(error.command), button("Try again", () => playFromServer(player, signal)));
  }
}

async function streamInto(player, source, codecs, type, signal) {
  const { video, film } = player, base = `films/${film.id}/conversions`;
  player.eyes = film.data.eyes;
  Object.assign(video, { disableRemotePlayback: true, src: URL.createObjectURL(source) });
  await nextEvent(source, "sourceopen");
  source.duration = film.info.duration;
  const buffer = source.addSourceBuffer(type), updated = (change) => (change(), nextEvent(buffer, "updateend"));
  let run = null, wake = () => {};
  const listening = new AbortController();
  for (const name of ["seeking", "timeupdate", "play", "waiting", "error"]) video.addEventListener(name, () => wake(), listening);
  video.addEventListener("loadedmetadata", () => player.ready(), { once: true, signal: listening.signal });
  signal.addEventListener("abort", () => wake());
  try {
    while (!signal.aborted) {
      if (video.error) throw new Error("This browser could not play the converted film.");
      const time = player.isReady ? video.currentTime : player.target, { buffered } = buffer;
      const [first, reached] = buffered.length ? [buffered.start(0), buffered.end(buffered.length - 1)] : [run?.from, run?.from];
      if (!run || time < Math.min(first, Math.max(run.from, first - 0.1)) || (time > reached + 2 && !run.hasEnded) || (run.isLost && time > reached - 0.5)) {
        const from = Math.max(0, time - 0.005);
        player.screen.classList.add("converting"); // the browser may already have ended the seek, on the old picture
        await updated(() => buffer.remove(0, Infinity));
        buffer.abort();
        buffer.timestampOffset = from;
        run = { from, key: await ask(base, { from_s: from, codecs, replaces: run?.key }) };
      } else if (!run.hasEnded && !run.isLost && reached - time < AHEAD_S[video.paused ? "paused" : "playing"]) {
        const reply = await request(`${base}/${run.key}`, {}), piece = await reply.arrayBuffer();
        if (reply.status === 410) run.isLost = true;
        else if (piece.byteLength) await updated(() => buffer.appendBuffer(piece));
        else (run.hasEnded = true), source.endOfStream();
        if (!run.hasPicture && buffer.buffered.length) {
          run.hasPicture = true;
          // A seek to just before the old pieces has settled for their first picture.
          if (player.isReady && video.paused && !video.seeking) video.currentTime += 0;
        }
        if (run.hasPicture || run.hasEnded) player.screen.classList.remove("converting");
        if (!run.hasEnded && video.currentTime - first > 2 * BEHIND_S && video.currentTime < reached) await updated(() => buffer.remove(0, video.currentTime - BEHIND_S));
      } else await new Promise((resolve) => (wake = resolve));
    }
  } finally {
    listening.abort();
    player.screen.classList.remove("converting");
  }
}
