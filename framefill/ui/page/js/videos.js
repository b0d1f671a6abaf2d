// The list of chosen videos, with what framefill noticed in each.

import { posterOf } from "./api.js";
import { choose, formOf, remedyChoices } from "./choices.js";
import { $, showPicture, showRemarks, syncList, write } from "./dom.js";
import * as format from "./format.js";
import { act, isReadable, onChange, select, selected, store } from "./store.js";

function remarkOn(video, { text, remedy }) {
  const { options } = formOf(video);
  const isApplied = Object.entries(remedy).every(([name, value]) => options[name] === value);
  const [offer, done] = remedy.fps ? [`Use a steady ${remedy.fps} fps`, `Set to ${remedy.fps} fps`] : ["Repair them", "Repair is on"];
  const action = () => {
    choose(remedyChoices(remedy, video), video);
    select(video.id);
  };
  return isApplied ? { text, level: "note", label: done } : { text, level: "warning", label: offer, action };
}

function fill(parts, video, node) {
  node.classList.toggle("failed", Boolean(video.error));
  parts.select.ariaCurrent = video === selected();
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
