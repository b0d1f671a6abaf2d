// All that the page shows. The server holds the videos and jobs, and the tab keeps the choices through a reload.

import { call, Offline } from "./api.js";
import { keepingFocus } from "./focus.js";

const BUSY_POLL_MS = 300;
const IDLE_POLL_MS = 2000;

export const store = {
  setup: null, // what the server says once: the command's options, and places to browse
  videos: [],
  jobs: [],
  uploads: [],
  isOffline: false,
  plans: {}, // by video: what the choices would give, or their `error` and its `field`
  preview: { frames: [], isPlaying: !matchMedia("(prefers-reduced-motion: reduce)").matches },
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
    keepingFocus(() => views.forEach((view) => view()));
  });
}

export const selected = () => store.videos.find((video) => video.id === store.kept.selected) ?? store.videos[0];
export const isReadable = (video) => video?.duration !== undefined;
export const isUnfinished = (job) => ["checking", "asking", "waiting", "running"].includes(job.state);
export const planOf = (video) => store.plans[video?.id] ?? {};

export function select(id) {
  store.kept.selected = id;
  changed();
}

let timer;
let asked = 0;
let answered = 0;

/** Ask the server how things stand, now and from then on. */
export async function refresh() {
  const turn = ++asked;
  const news = await call("state").then(
    (state) => ({ ...state, isOffline: false }),
    (error) => ({ isOffline: error instanceof Offline }),
  );
  if (turn < answered) return;
  answered = turn;
  clearTimeout(timer);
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
