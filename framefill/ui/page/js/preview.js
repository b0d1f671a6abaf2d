// Asking the server for the frames around the playhead.

import { latest, settle, stream } from "./api.js";
import { formOf, timesOf } from "./choices.js";
import { $ } from "./dom.js";
import { changed, isReadable, onChange, planOf, selected, store } from "./store.js";

export const SAME_TIME = 1e-6;

const previewing = latest();
let asked = {};

function decode(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = text.charCodeAt(index);
  return createImageBitmap(new Blob([bytes]));
}

function update(values) {
  const old = store.preview.frames;
  Object.assign(store.preview, values);
  if (old !== store.preview.frames) for (const { before, after } of old) for (const picture of [before, after]) picture.close();
  changed();
}

/** The old frames of the same video stay on show until the first new one comes or, when paused, the playhead's. */
async function preview(video, form, at, signal) {
  if (store.preview.video !== video.id) update({ frames: [] });
  update({ video: video.id, state: "waiting", since: Date.now() });
  await settle(signal);
  const frames = [];
  const side = Math.ceil(Math.max($("stage").clientWidth, $("stage").clientHeight) * devicePixelRatio);
  for await (const line of stream("preview", { video: video.id, form, at, side }, signal)) {
    const pictures = await Promise.all([line.before, line.after].map((picture) => picture && decode(picture)));
    const before = pictures[0] ?? frames.at(-1).before;
    signal.throwIfAborted();
    frames.push({ ...line, before, after: pictures[1] ?? before });
    const isWorthShowing = store.preview.isPlaying || line.sourceTime > at - SAME_TIME;
    if (isWorthShowing && store.preview.frames !== frames) update({ frames, state: "drawing" });
  }
  if (!frames.length) throw new Error("no frames could be read here; move the playhead");
  update({ frames, state: "ready" });
}

/** All that shapes the frames, which are shown before they are encoded. A format may limit their rate. */
function shapingOf({ options, name }) {
  const shaping = Object.entries(options).filter(([option]) => !store.setup.options[option].isEncoding);
  const ending = name.match(/(\.\w+|\/)["']?$/)?.[1].toLowerCase();
  return { options: Object.fromEntries(shaping), ending: store.setup.endings.includes(ending) ? ending : null };
}

function hasFrameAt(time) {
  const { frames, state } = store.preview;
  return state === "ready" && frames[0].sourceTime - SAME_TIME < time && time < frames.at(-1).sourceTime + SAME_TIME;
}

onChange(() => {
  const video = selected();
  if (!isReadable(video)) return previewing(null);
  const form = shapingOf(formOf(video));
  const key = JSON.stringify([video.id, video.version, form, planOf(video).cuts ?? null]);
  const { playhead } = timesOf(video);
  if (key !== asked.key || !hasFrameAt(playhead)) asked = { key, at: playhead };
  previewing(
    key + asked.at,
    (signal) => preview(video, form, asked.at, signal),
    (error) => update({ state: "failed", error: error.message }),
  );
});
