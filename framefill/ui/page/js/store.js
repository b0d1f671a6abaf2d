// All that the page shows. The server holds the videos and jobs, and the tab keeps the choices through a reload.

import { call, Offline } from "./api.js";

const BUSY_POLL_MS = 300;
const IDLE_POLL_MS = 2000;

export const store = {
  setup: null, // what the server says once: the command's options, and places to browse
  videos: [],
  jobs: [],
  uploads: [],
  isOffline: false,
  plan: {}, // what the choices would give for the selected video, or its `error`
  preview: { frames: [] },
  kept: JSON.parse(sessionStorage.getItem(location.pathname)) ?? { selected: null, shared: {}, own: {} },
};

const views = [];
let isDue = false;

export const onChange = (view) => views.push(view);

export function changed() {
  if (isDue || !store.setup) return;
  isDue = true;
  queueMicrotask(() => {
    isDue = false;
    sessionStorage.setItem(location.pathname, JSON.stringify(store.kept));
    for (const view of views) view();
  });
}

export const selected = () => store.videos.find((video) => video.id === store.kept.selected) ?? store.videos[0];
export const isReadable = (video) => video?.duration !== undefined;
export const isUnfinished = (job) => job.state === "waiting" || job.state === "running";

export function select(id) {
  store.kept.selected = id;
  changed();
}

let timer;
let asked = 0;

/** Ask the server how things stand, now and from then on. */
export async function refresh() {
  const turn = ++asked;
  clearTimeout(timer);
  const news = await call("state").then(
    (state) => ({ ...state, isOffline: false }),
    (error) => ({ isOffline: error instanceof Offline }),
  );
  if (turn !== asked) return;
  Object.assign(store, news);
  const isBusy = store.jobs.some(isUnfinished) || store.videos.some((video) => !video.error && !video.findings);
  timer = setTimeout(refresh, isBusy && !store.isOffline ? BUSY_POLL_MS : IDLE_POLL_MS);
  changed();
}

/** Tell the server to do something, and show what came of it. */
export async function act(name, values) {
  const result = await call(name, values);
  await refresh();
  return result;
}
