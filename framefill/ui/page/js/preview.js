// Asking the server what the choices come to: the plan of the job, and the frames around the playhead.

import { call, latest, settle, stream } from "./api.js";
import { formOf, timesOf } from "./choices.js";
import { $ } from "./dom.js";
import { changed, isReadable, onChange, selected, store } from "./store.js";

const planning = latest();
const previewing = latest();

function decode(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = text.charCodeAt(index);
  return createImageBitmap(new Blob([bytes]));
}

function update(part, values) {
  Object.assign(store[part], values);
  changed();
}

function showFrames(frames) {
  for (const { before, after } of store.preview.frames) for (const picture of [before, after]) picture.close();
  store.preview.frames = frames;
}

async function plan(video, form, signal) {
  if (store.plan.video !== video.id) store.plan = { video: video.id };
  update("plan", { isPending: true });
  await settle(signal);
  store.plan = { video: video.id, ...(await call("plan", { video: video.id, form }, signal)) };
  changed();
}

/** The old frames of the same video stay on show until the first new one comes. */
async function preview(video, form, at, signal) {
  if (store.preview.video !== video.id) showFrames([]);
  update("preview", { video: video.id, state: "waiting", since: Date.now() });
  await settle(signal);
  const frames = [];
  const side = Math.ceil(Math.max($("stage").clientWidth, $("stage").clientHeight) * devicePixelRatio);
  for await (const line of stream("preview", { video: video.id, form, at, side }, signal)) {
    const pictures = await Promise.all([line.before, line.after].map((picture) => picture && decode(picture)));
    const before = pictures[0] ?? frames.at(-1).before;
    signal.throwIfAborted();
    if (!frames.length) showFrames(frames);
    frames.push({ ...line, before, after: pictures[1] ?? before });
    if (frames.length === 1) update("preview", { state: "drawing" });
  }
  if (!frames.length) throw new Error("no frames could be read here; move the playhead");
  update("preview", { state: "ready" });
}

/** All that shapes the frames, which are shown before they are encoded. A format may limit their rate. */
function shapingOf({ options, name }) {
  const shaping = Object.entries(options).filter(([option]) => !store.setup.options[option].isEncoding);
  const ending = name.match(/\.\w+$|\/$/)?.[0].toLowerCase();
  return { options: Object.fromEntries(shaping), ending: store.setup.endings.includes(ending) ? ending : null };
}

onChange(() => {
  const video = selected();
  if (!isReadable(video)) {
    for (const work of [planning, previewing]) work(null);
    store.plan = {};
    return;
  }
  const form = formOf(video);
  const at = timesOf(video).playhead;
  planning(
    JSON.stringify([video.id, form]),
    (signal) => plan(video, form, signal),
    (error) => update("plan", { isPending: false, error: error.message, command: "" }),
  );
  previewing(
    JSON.stringify([video.id, shapingOf(form), at]),
    (signal) => preview(video, shapingOf(form), at, signal),
    (error) => update("preview", { state: "failed", error: error.message }),
  );
});
