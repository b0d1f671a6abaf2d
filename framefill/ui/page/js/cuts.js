// The search for the selected video's cuts. It gives way to work that the user waits for, and then carries on.

import { latest, stream } from "./api.js";
import { changed, isReadable, isUnfinished, onChange, planOf, selected, store } from "./store.js";

const scanning = latest();

const keyOf = (video) => `${video.id} ${video.version}`;
const scanOf = (video) => ((store.kept.cuts ??= {})[keyOf(video)] ??= { times: [], reached: 0, isDone: false });

/** The job's own cuts, if the options list them, and else those that are found. */
export function cutsOf(video) {
  const times = planOf(video).cuts;
  return times ? { times, isDone: true } : scanOf(video);
}

export function retryCuts(video) {
  delete scanOf(video).error;
  changed();
}

async function scan(video, signal) {
  const cuts = scanOf(video);
  for await (const { time, isCut } of stream("cuts", { video: video.id, start: cuts.reached }, signal)) {
    if (isCut && !cuts.times.includes(time)) cuts.times.push(time);
    cuts.reached = time;
    changed();
  }
  cuts.isDone = true;
  changed();
}

onChange(() => {
  const video = selected();
  const isConverting = store.jobs.some((job) => isUnfinished(job) && job.input === video?.path);
  const isFree = isReadable(video) && ["ready", "failed"].includes(store.preview.state) && !isConverting;
  const isWanted = isFree && !cutsOf(video).isDone && !cutsOf(video).error;
  const fail = (error) => {
    scanOf(video).error = error.message;
    changed();
  };
  scanning(isWanted ? keyOf(video) : null, (signal) => scan(video, signal), fail);
});
