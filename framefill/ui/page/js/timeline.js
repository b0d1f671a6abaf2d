// The strip of thumbnails, with the cuts, the playhead, and the start and end.

import { latest, stream } from "./api.js";
import { choicesOf, choose, timesOf } from "./choices.js";
import { cutsOf, retryCuts } from "./cuts.js";
import { $, element, setValue, showRemarks, write } from "./dom.js";
import { clamp, clock, count, sentence } from "./format.js";
import { drag, placeIn } from "./pointer.js";
import { scaleOf } from "./scale.js";
import { changed, isReadable, onChange, selected } from "./store.js";

const MARKERS = { playhead: $("playhead"), start: $("start-handle"), end: $("end-handle") };
const SNAP_PIXELS = 6;
const RULER_STEPS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400];
const loading = latest();
let stripError = "";

async function loadStrip(video, { from, to }, signal) {
  stripError = "";
  const { clientWidth, clientHeight } = $("track");
  const tiles = clamp(Math.round(((clientWidth / clientHeight) * video.height) / video.width), 4, 20);
  $("strip").replaceChildren(...Array.from({ length: tiles }, () => element("div")));
  const times = Array.from({ length: tiles }, (_, index) => from + ((index + 0.5) / tiles) * (to - from));
  let index = 0;
  for await (const { picture } of stream("thumbnails", { video: video.id, times }, signal)) {
    $("strip").children[index++].append(element("img", { src: `data:image/jpeg;base64,${picture}`, alt: "" }));
  }
}

/** Fill a lane with a node at each of these times, unless it has them already. */
function mark(lane, scale, times, make) {
  const key = [scale.from, scale.to, ...times].join();
  if (lane.dataset.key === key) return;
  lane.dataset.key = key;
  lane.replaceChildren(...times.map(make));
  times.forEach((time, index) => scale.place(lane.children[index], time));
}

function rulerTimes({ from, to }) {
  const step = RULER_STEPS.find((step) => ((to - from) / step) * 64 < $("track").clientWidth) ?? to - from;
  const first = Math.ceil(from / step);
  return Array.from({ length: Math.floor(to / step) - first + 1 }, (_, index) => (first + index) * step);
}

/** The start and the end, with a margin. */
function viewAround(video) {
  const { start, end } = timesOf(video);
  const margin = Math.max((end - start) / 10, 1 / video.rate);
  return [start - margin, end + margin].map(scaleOf(video).onFrame);
}

function failures(video) {
  const retryStrip = () => {
    loading(null);
    changed();
    stripError = "";
  };
  return [
    ["The thumbnails could not be read.", stripError, retryStrip],
    ["The search for cuts failed.", cutsOf(video).error, () => retryCuts(video)],
  ].flatMap(([what, why, action]) => (why ? [{ level: "error", text: `${what} ${sentence(why)}`, label: "Try again", action }] : []));
}

function render() {
  const video = selected();
  $("timeline").hidden = !isReadable(video);
  if (!isReadable(video)) return loading(null);
  const [scale, times, choices, cuts] = [scaleOf(video), timesOf(video), choicesOf(video), cutsOf(video)];
  const slack = 0.6 / video.rate; // The view ends on frames, and a typed time need not.
  const isInView = scale.from < times.start + slack && times.end - slack < scale.to && scale.to < video.duration + slack;
  if (!isInView) return choose({ zoom: viewAround(video) });
  const fail = (error) => {
    stripError = error.message;
    changed();
  };
  loading(JSON.stringify([video.id, video.version, scale.from, scale.to]), (signal) => loadStrip(video, scale, signal), fail);
  showRemarks($("timeline-failures"), failures(video));
  for (const [name, marker] of Object.entries(MARKERS)) {
    scale.place(marker, clamp(times[name], scale.from, scale.to));
    Object.assign(marker, { ariaValueMax: video.duration, ariaValueNow: times[name], ariaValueText: clock(times[name]) });
  }
  for (const name of ["start", "end"]) {
    $("range").style.setProperty(`--${name}`, `${clamp(scale.shareOf(times[name]), 0, 1) * 100}%`);
    setValue($(name), choices[name]);
  }
  $("end").placeholder = clock(video.duration);
  mark($("ruler"), scale, rulerTimes(scale), (time) => element("span", {}, clock(time)));
  mark($("cuts"), scale, cuts.times, () => element("i"));
  const found = cuts.times.length ? count(cuts.times.length, "cut") : "No cuts";
  const searching = `Looking for cuts: ${Math.floor((cuts.reached / video.duration) * 100)}%`;
  write($("cut-count"), cuts.isDone ? found : cuts.error ? "" : searching);
  $("zoom").hidden = !choices.zoom && !choices.start && !choices.end;
  write($("zoom"), choices.zoom ? "Show all" : "Zoom in");
}

/** The playhead follows an end that is moved, so that the preview shows it. */
function move(name, time) {
  const video = selected();
  const { start, end } = timesOf(video);
  const frame = 1 / video.rate;
  if (name === "start") time = Math.max(Math.min(time, end - frame), 0);
  if (name === "end") time = Math.max(time, start + frame);
  if (name === "playhead") return choose({ playhead: clamp(time, start, end) });
  const isAtEdge = time < frame / 2 || time > video.duration - frame / 2;
  choose({ [name]: isAtEdge ? "" : clock(time), playhead: time });
}

/** The nearest cut if there is one close by, and else the nearest frame. */
function snapped(share) {
  const scale = scaleOf(selected());
  const pixelsTo = (time) => Math.abs(scale.shareOf(time) - share) * $("track").clientWidth;
  const near = cutsOf(selected()).times.filter((time) => pixelsTo(time) < SNAP_PIXELS && scale.from <= time && time <= scale.to);
  return near.sort((one, other) => pixelsTo(one) - pixelsTo(other))[0] ?? scale.timeAt(share);
}

for (const [name, marker] of Object.entries(MARKERS)) {
  marker.onpointerdown = (press) => {
    const time = timesOf(selected())[name];
    const share = scaleOf(selected()).shareOf(time);
    choose({ playhead: time });
    drag(press, $("track"), (across) => across && move(name, snapped(share + across)));
  };
  marker.onkeydown = (event) => {
    const now = timesOf(selected())[name];
    const cuts = cutsOf(selected()).times;
    const cut = { PageUp: cuts.findLast((time) => time < now - 0.002), PageDown: cuts.find((time) => time > now + 0.002) };
    const time = cut[event.key] ?? scaleOf(selected()).stepped(now, event);
    if (Number.isNaN(time)) return;
    event.preventDefault();
    move(name, time);
  };
}
$("track").onpointerdown = (press) => {
  const [share] = placeIn($("track"), press);
  if (press.button === 0) move("playhead", snapped(share));
  drag(press, $("track"), (across) => move("playhead", snapped(share + across)));
};

for (const name of ["start", "end"]) $(name).oninput = () => choose({ [name]: $(name).value });

$("zoom").onclick = () => choose({ zoom: choicesOf(selected()).zoom ? null : viewAround(selected()) });

onChange(render);
addEventListener("resize", () => selected() && render());
