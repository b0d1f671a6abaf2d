// The search for the selected video's cuts. It gives way to work that the user waits for, and then carries on.

import { latest, stream } from "./api.js";
import { changed, isReadable, isUnfinished, onChange, selected, store } from "./store.js";

const scanning = latest();

const keyOf = (video) => `${video.id} ${video.duration}`;

export const cutsOf = (video) => ((store.kept.cuts ??= {})[keyOf(video)] ??= { times: [], reached: 0, isDone: false });

async function scan(video, signal) {
  const cuts = cutsOf(video);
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
  scanning(isFree && !cutsOf(video).isDone ? keyOf(video) : null, (signal) => scan(video, signal));
});
