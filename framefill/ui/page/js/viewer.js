// Before and after under a slider, looping or frame by frame.

import { choose, timesOf } from "./choices.js";
import { $, element, write } from "./dom.js";
import { isFocusIncidental } from "./focus.js";
import { clamp, clock, sentence } from "./format.js";
import { SAME_TIME } from "./preview.js";
import { changed, isReadable, onChange, selected, store } from "./store.js";

const KINDS = { new: "New frame", kept: "Original frame", held: "Held frame" };
const LONG_WAIT_MS = 6000;

let index = 0;
let shown = null;
let isTicking = false;
let nextAt = 0; // when the frame on show has had its time, in milliseconds

const isReady = () => store.preview.state === "ready" && isReadable(selected());
const hasFrames = () => isReadable(selected()) && store.preview.video === selected().id && store.preview.frames.length > 0;

/** The first frame from the playhead on, since the one before may be of another shot. Where none comes soon, that one. */
function indexAtPlayhead() {
  const { frames } = store.preview;
  const { playhead } = timesOf(selected());
  const next = frames.findIndex((frame) => frame.sourceTime > playhead - SAME_TIME);
  if (next < 0) return frames.length - 1;
  return frames[next].sourceTime < playhead + 1 / selected().rate ? next : Math.max(next - 1, 0);
}

function draw() {
  const { frames, isPlaying } = store.preview;
  const frame = frames[(index = Math.max(Math.min(index, frames.length - 1), 0))];
  if (frame && frame !== shown) {
    for (const side of ["before", "after"]) {
      const { width, height } = frame[side];
      if ($(side).width !== width || $(side).height !== height) Object.assign($(side), { width, height });
      $(side).getContext("2d", { alpha: false }).drawImage(frame[side], 0, 0);
      $("picture").style.setProperty("--aspect", width / height);
    }
  }
  shown = frame;
  const about = frame && `${KINDS[frame.kind]} at ${clock(frame.sourceTime)}`;
  write($("after-label"), isPlaying || !frame ? "After" : about);
  $("after-label").classList.toggle("new", !isPlaying && frame?.kind === "new");
  for (const [number, tick] of [...$("ticks").children].entries()) tick.classList.toggle("current", number === index);
  if (!isPlaying) Object.assign($("frame"), { value: index, ariaValueText: about });
  $("play").ariaLabel = isPlaying ? "Pause" : "Play";
  $("play-icon").setAttribute("href", isPlaying ? "#i-pause" : "#i-play");
  if (isPlaying && isReady() && !isTicking) {
    isTicking = true;
    requestAnimationFrame(tick);
  }
}

function tick(now) {
  const { frames, isPlaying } = store.preview;
  if (!(isTicking = isPlaying && isReady())) return;
  requestAnimationFrame(tick);
  if (now < nextAt) return;
  if (now > nextAt + 250) nextAt = now; // The loop was paused or hidden.
  while (now >= nextAt) {
    index = (index + 1) % frames.length;
    nextAt += frames[index].duration * 1000;
  }
  draw();
}

/** A paused preview shows the playhead's frame, so the playhead goes there. Only a whole loop wraps around. */
function goTo(number) {
  const { frames } = store.preview;
  const frame = frames.at(isReady() ? number % frames.length : clamp(number, 0, frames.length - 1));
  store.preview.isPlaying = false;
  choose({ playhead: frame.sourceTime });
}

/** A title and a text for the stage, and whether to show that work goes on. */
function status(video) {
  const { state, error, since } = store.preview;
  if (video?.error) return ["This file cannot be read", `${sentence(video.error)} Remove it, or choose another.`];
  if (!isReadable(video)) return [store.videos.length ? "Reading the video…" : "Copying…", "", true];
  if (state === "failed") return ["No preview", sentence(error)];
  if (state === "ready") return ["", ""];
  const isSlow = state === "waiting" && Date.now() > since + LONG_WAIT_MS;
  return ["Drawing the preview…", isSlow ? "The first run on a computer compiles for a minute or so." : "", true];
}

onChange(() => {
  const video = selected();
  const { frames, state, isPlaying } = store.preview;
  const [title, text, isBusy] = status(video);
  write($("stage-title"), title);
  write($("stage-text"), text);
  $("stage-spinner").hidden = !isBusy;
  $("stage").dataset.state = isReadable(video) ? state : video?.error ? "failed" : "waiting";
  $("picture").hidden = !hasFrames();
  $("transport").disabled = !hasFrames() || state === "failed";
  $("transport").hidden = !isReadable(video);
  $("hdr").hidden = !video?.isHdr;
  const kinds = state === "drawing" ? [] : frames.map((frame) => frame.kind);
  if ($("ticks").dataset.kinds !== kinds.join()) {
    $("ticks").dataset.kinds = kinds.join();
    $("ticks").replaceChildren(...kinds.map((className) => element("i", { className })));
  }
  $("frame").max = frames.length - 1;
  if (!isPlaying && hasFrames()) index = indexAtPlayhead();
  else if (state === "drawing") index = 0;
  draw();
});

$("split").oninput = () => $("picture").style.setProperty("--split", `${$("split").value}%`);
$("frame").oninput = () => goTo($("frame").valueAsNumber);
$("step-back").onclick = () => goTo(index - 1);
$("step-on").onclick = () => goTo(index + 1);
$("play").onclick = () => {
  if (store.preview.isPlaying && isReady()) return goTo(index);
  store.preview.isPlaying = !store.preview.isPlaying;
  changed();
};

/** Text fields and lists take all keys. Space also presses a control, if the keyboard has led to it. */
function isMeantForFocus({ key, target }) {
  if (target.closest("dialog, select, input:not([type=range], [type=radio], [type=checkbox])")) return true;
  return key === " " && !isFocusIncidental() && target.matches("button, summary, [type=checkbox]");
}

addEventListener("keydown", (event) => {
  const button = $({ " ": "play", ",": "step-back", ".": "step-on" }[event.key]);
  if (!button || isMeantForFocus(event) || event.ctrlKey || event.metaKey || !isReadable(selected())) return;
  event.preventDefault();
  button.click();
});
