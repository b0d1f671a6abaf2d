// The list of chosen videos, with what framefill noticed in each.

import { posterOf } from "./api.js";
import { choose, formOf, remedyChoices } from "./choices.js";
import { $, showPicture, showRemarks, syncList, write } from "./dom.js";
import * as format from "./format.js";
import { act, isReadable, onChange, select, selected, store } from "./store.js";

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
    choose(remedyChoices(remedy, video), video);
    select(video.id);
  };
  if (isApplied) return { text, level: "note", label: remedy.fps ? `Set to ${remedy.fps} fps` : "Repair is on" };
  return { text, level: kind === "repeats" ? "warning" : "note", label: OFFERS[kind](remedy), action };
}

function fill(parts, video, node) {
  node.classList.toggle("failed", Boolean(video.error));
  const wasCurrent = parts.select.ariaCurrent === "true";
  parts.select.ariaCurrent = video === selected();
  if (video === selected() && !wasCurrent) queueMicrotask(() => node.scrollIntoView({ block: "nearest", inline: "nearest" }));
  parts.select.onclick = () => video.stop || select(video.id);
  parts.remove.ariaLabel = `Remove ${video.name} from the list`;
  parts.remove.onclick = video.stop ?? (() => act("remove", { video: video.id }));
  write(parts.name, video.name);
  parts.name.title = video.name;
  if (isReadable(video)) {
    showPicture(parts.poster, posterOf(video.path));
    write(parts.shape, `${video.width} × ${video.height} · ${format.rate(video.rate)}`);
    write(parts.length, `${format.length(video.duration)} · ${format.bytes(video.bytes ?? 0)}`);
  } else {
    write(parts.shape, video.error ? "Cannot be read" : video.stop ? "Copying…" : "Reading…");
    write(parts.length, video.stop ? format.bytes(video.bytes) : "");
  }
  showRemarks(parts.findings, [
    ...format.remarksFrom({ warning: video.warnings ?? [] }),
    ...(video.findings ?? []).map((finding) => remarkOn(video, finding)),
  ]);
}

onChange(() => syncList($("videos"), [...store.videos, ...store.uploads], "video-template", fill));
