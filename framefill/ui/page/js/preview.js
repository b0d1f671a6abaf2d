// Asking the server what the choices come to: first the plan, then the frames around the playhead.

import { call, jpeg, latest, settle, stream } from "./api.js";
import { formOf, timesOf } from "./choices.js";
import { changed, isReadable, onChange, selected, store } from "./store.js";

const planning = latest();
const previewing = latest();

async function decode(base64) {
  const image = new Image();
  await new Promise((onload, onerror) => Object.assign(image, { onload, onerror, src: jpeg(base64) }));
  return createImageBitmap(image);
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
  do await settle(signal);
  while (store.plan.isPending);
  if (store.plan.error) throw new Error(store.plan.error);
  const frames = [];
  for await (const line of stream("preview", { video: video.id, form, at }, signal)) {
    const pictures = await Promise.all([line.before, line.after].map((picture) => picture && decode(picture)));
    const before = pictures[0] ?? frames.at(-1).before;
    signal.throwIfAborted();
    if (!frames.length) showFrames(frames);
    frames.push({ ...line, before, after: pictures[1] ?? before });
    update("preview", { state: "drawing" });
  }
  if (!frames.length) throw new Error("no frames could be read here; move the playhead");
  update("preview", { state: "ready" });
}

/** All that shapes the frames. How they are encoded does not, unless it makes the job impossible. */
function previewKey(video, form, at) {
  const shaping = Object.entries(form.options).filter(([name]) => !store.setup.options[name].isEncoding);
  return JSON.stringify([video.id, shaping, form.name.match(/\.\w+$/)?.[0], at, store.plan.error]);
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
    previewKey(video, form, at),
    (signal) => preview(video, form, at, signal),
    (error) => update("preview", { state: "failed", error: error.message }),
  );
});
