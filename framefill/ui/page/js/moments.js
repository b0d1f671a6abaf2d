// The moments of a finished job at which motion was lost. A click shows one in the preview.

import { choose, timesOf } from "./choices.js";
import { $, syncList, toast, write } from "./dom.js";
import { clock } from "./format.js";
import { act, isReadable, onChange, select, selected, store } from "./store.js";

let wanted = null; // until its video has been read

const videoOf = (job) => store.videos.find((video) => video.path === job.input);

async function preview(job, time) {
  const id = videoOf(job)?.id ?? (await act("add", { paths: [job.input] }))[0];
  wanted = { id, time };
  select(id);
}

export function showMoments(parts, job) {
  const moments = job.report?.lostMotion ?? [];
  parts.lost.hidden = !moments.length;
  syncList(parts.moments, moments, "moment-template", ({ show }, { time, source_time, area }) => {
    write(show, clock(time, 1));
    show.title = `${Math.max(Math.round(area * 100), 1)}% of the picture, at ${clock(source_time, 1)} in the original`;
    show.disabled = job.isDropped && !videoOf(job);
    show.onclick = () => preview(job, source_time);
  });
}

onChange(() => {
  const video = selected();
  if (video?.id !== wanted?.id) wanted = null;
  if (!wanted || !isReadable(video)) return;
  const { start, end } = timesOf(video);
  const limit = wanted.time < start ? "start" : wanted.time > end ? "end" : null;
  if (limit) toast(`The ${limit} was cleared, since it left that moment out.`);
  store.preview.isPlaying = false;
  choose({ playhead: wanted.time, ...(limit && { [limit]: "" }) });
  wanted = null;
  $("playhead").focus({ preventScroll: true });
  scrollTo(0, 0);
});
