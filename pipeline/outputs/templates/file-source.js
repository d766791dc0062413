// Play the film from a file, in the report. The browser's clock is measured, and a file that is another film is refused.
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

// Null if it cannot be played. Otherwise how far the browser's clock is ahead of ours, by the first picture's time.
// Chromium keeps a container's late start, and Firefox drops that of an MP4's video as well.
async function opened(video, address, info) {
  const firstPicture = new Promise((resolve) => video.requestVideoFrameCallback?.((_, frame) => resolve(frame.mediaTime)));
  video.src = address;
  const { type } = await Promise.race([nextEvent(video, "loadeddata"), nextEvent(video, "error")]);
  if (type === "error" || !video.videoWidth) return null; // sound alone is no use
  if (document.hidden) await nextEvent(document, "visibilitychange"); // a hidden tab presents no picture
  return ((await Promise.race([firstPicture, pause(1500)])) ?? video.currentTime + info.start) - info.start;
}

function fitsByHeader(video, offset, info) {
  const shape = video.videoWidth / video.videoHeight / (info.width / info.height);
  return Math.abs(shape - 1) < 0.03 && !(video.duration + Math.abs(offset) < info.duration - 1);
}

// The picture's light and shade, 16 by 9, as a unit vector. Null for a blank one.
function shades(source, width, height) {
  const pen = el("canvas", { width: 64, height: 36 }).getContext("2d");
  pen.imageSmoothingQuality = "high";
  pen.drawImage(source, 0, 0, width, height, 0, 0, 64, 36);
  const { data } = pen.getImageData(0, 0, 64, 36), cells = Array(144).fill(0);
  for (let i = 0; i < 64 * 36; i++) cells[16 * (i >> 8) + ((i % 64) >> 2)] += (data[4 * i] + data[4 * i + 1] + data[4 * i + 2]) / 48;
  const mean = cells.reduce((a, b) => a + b) / 144, size = Math.hypot(...cells.map((cell) => cell - mean));
  return size > 24 ? cells.map((cell) => (cell - mean) / size) : null;
}

// By the keyframes that the page holds, so another encode of the same film passes.
async function fitsByPictures(video, offset, film, landmarks) {
  const verdicts = [], [across, down] = film.data.eyes;
  for (const [id, time] of landmarks) {
    const keyframe = el("img", { src: film.pictureUrl(id) });
    const stored = await keyframe.decode().then(() => shades(keyframe, keyframe.width, keyframe.height), () => null);
    if (!stored) continue;
    video.currentTime = time + offset + 0.5 / film.info.fps;
    await Promise.race([nextEvent(video, "seeked"), nextEvent(video, "error")]);
    await pause(80); // the picture can follow the event
    const seen = shades(video, video.videoWidth / across, video.videoHeight / down) ?? [];
    verdicts.push(seen.reduce((sum, value, i) => sum + value * stored[i], 0) > 0.9);
  }
  return verdicts.length ? 2 * verdicts.filter(Boolean).length > verdicts.length : video.duration < film.info.duration + Math.abs(offset) + 2;
}

async function playFromFile(player, { sources, landmarks }) {
  const { video, film } = player;
  const picker = el("input", { type: "file", id: "pick-film", accept: "video/*,.mkv", ariaLabel: "Choose the film" });
  const refuse = (text) => player.fail(el("p", {}, text), picker);
  const unplayable = "The app plays any format: see the command at the foot of this page.";
  picker.onchange = async () => {
    const [file] = picker.files;
    if (!file) return;
    const offset = await opened(video, URL.createObjectURL(file), film.info);
    if (offset === null) refuse(`This browser cannot play ${file.name}. ${unplayable}`);
    else if (fitsByHeader(video, offset, film.info) && (await fitsByPictures(video, offset, film, landmarks))) player.ready(offset);
    else refuse(`${file.name} is not the film that this report is about, so no names are drawn on it.`);
  };
  for (const address of sources) {
    const offset = await opened(video, address, film.info);
    if (offset !== null && fitsByHeader(video, offset, film.info)) return player.ready(offset);
  }
  refuse(`The film has moved or changed, or this browser cannot play it. Choose it here. ${unplayable}`);
}
