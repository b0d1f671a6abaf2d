// The list of chosen videos, with what framefill noticed in each.

import { posterOf } from "./api.js";
import { applyRemedy, formOf, rateWarning } from "./choices.js";
import { $, showPicture, showRemarks, syncList, write } from "./dom.js";
import * as format from "./format.js";
import { errorOf } from "./plan.js";
import { showJob } from "./queue.js";
import { act, isReadable, onChange, select, selected, store } from "./store.js";

const SOUND_SLACK_SECONDS = 0.25;
const OFFERS = {
  repeats: () => "Repair them",
  interlaced: ({ fps }) => `Deinterlace to ${fps} fps`,
  telecined: ({ fps }) => `Keep the film's ${fps} fps`,
  "variable rate": ({ fps }) => `Use a steady ${fps} fps`,
};

function remarkOn(video, { kind, text, remedy }) {
  const { options } = formOf(video);
  const isApplied = Object.entries(remedy).every(([name, value]) => options[name] === value);
  const action = () => {
    applyRemedy(remedy, video);
    select(video.id);
  };
  if (isApplied) return { text, level: "note", label: remedy.fps ? `Set to ${remedy.fps} fps` : "Repair is on" };
  return { text, level: "note", label: OFFERS[kind](remedy), action };
}

function remarksOn(video) {
  const job = store.jobs.findLast((job) => job.input === video.path);
  const failure = { text: "Its conversion failed.", level: "error", label: "Show why", action: () => showJob(job.id) };
  if (!isReadable(video)) return [];
  return [
    ...(job?.state === "failed" ? [failure] : []),
    ...format.remarksFrom({ error: [errorOf(video)].filter(Boolean), warning: [rateWarning(video), ...video.warnings].filter(Boolean) }),
    ...(video.findings ?? []).map((finding) => remarkOn(video, finding)),
  ];
}

function lengthOf({ duration, length }) {
  return format.length(duration) + (length > duration + SOUND_SLACK_SECONDS ? `, sound ${format.length(length)}` : "");
}

function folderOf(video) {
  const namesakes = store.videos.filter((other) => other.name === video.name && other !== video);
  if (!namesakes.length || !video.path) return "";
  return video.isDropped ? "Dropped here" : `In ${format.folderAmong(video.path, namesakes.map((other) => other.path))}`;
}

function fill(parts, video, node) {
  node.classList.toggle("failed", Boolean(video.error));
  node.classList.toggle("invalid", Boolean(errorOf(video)));
  const wasCurrent = parts.select.ariaCurrent === "true";
  parts.select.ariaCurrent = video === selected();
  if (video === selected() && !wasCurrent) queueMicrotask(() => node.scrollIntoView({ block: "nearest", inline: "nearest" }));
  parts.select.onclick = () => video.stop || select(video.id);
  parts.remove.ariaLabel = `Remove ${video.name} from the list`;
  parts.remove.onclick = video.stop ?? (() => act("remove", { videos: [video.id] }));
  write(parts.name, video.name);
  write(parts.folder, folderOf(video));
  if (isReadable(video)) {
    showPicture(parts.poster, posterOf(video));
    write(parts.shape, `${video.width} × ${video.height} · ${format.rate(video.rate)}`);
    write(parts.length, `${lengthOf(video)} · ${format.bytes(video.bytes ?? 0)}`);
  } else {
    write(parts.shape, video.error ? "Cannot be read" : video.stop ? "Copying…" : "Reading…");
    write(parts.length, video.stop ? format.bytes(video.bytes) : "");
  }
  showRemarks(parts.findings, remarksOn(video));
}

onChange(() => {
  syncList($("videos"), [...store.videos, ...store.uploads], "video-template", fill);
  $("remove-all").hidden = store.videos.length < 2;
});

$("remove-all").onclick = () => act("remove", { videos: store.videos.map((video) => video.id) });
