// The strip of thumbnails, with the cuts, the playhead, and the start and end.

import { latest, stream } from "./api.js";
import { choicesOf, choose, timesOf } from "./choices.js";
import { cutsOf } from "./cuts.js";
import { $, drag, element, setValue, write } from "./dom.js";
import { clamp, clock, count } from "./format.js";
import { scaleOf } from "./scale.js";
import { isReadable, onChange, selected } from "./store.js";

const MARKERS = { playhead: $("playhead"), start: $("start-handle"), end: $("end-handle") };
const SNAP_PIXELS = 6;
const RULER_STEPS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400];
const loading = latest();

async function loadStrip(video, { from, to }, signal) {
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

function render() {
  const video = selected();
  $("timeline").hidden = !isReadable(video);
  if (!isReadable(video)) return loading(null);
  const [scale, times, choices, cuts] = [scaleOf(video), timesOf(video), choicesOf(video), cutsOf(video)];
  loading(JSON.stringify([video.id, scale.from, scale.to]), (signal) => loadStrip(video, scale, signal));
  for (const [name, marker] of Object.entries(MARKERS)) {
    scale.place(marker, times[name]);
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
  write($("cut-count"), cuts.isDone ? found : `Looking for cuts: ${Math.floor((cuts.reached / video.duration) * 100)}%`);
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
  const isAtEdge = time < frame / 2 || time > video.duration - frame / 2;
  choose({ [name]: isAtEdge ? "" : clock(time), playhead: time });
}

function snapped(share) {
  const scale = scaleOf(selected());
  const isNear = (time) => Math.abs(scale.shareOf(time) - share) * $("track").clientWidth < SNAP_PIXELS;
  return cutsOf(selected()).times.find(isNear) ?? scale.timeAt(share);
}

for (const [name, marker] of Object.entries(MARKERS)) {
  marker.onpointerdown = (press) => drag(press, $("track"), (share) => move(name, snapped(share)));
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
$("track").onpointerdown = (press) => drag(press, $("track"), (share) => move("playhead", snapped(share)))?.(press);

for (const name of ["start", "end"]) $(name).oninput = () => choose({ [name]: $(name).value.trim() });

$("zoom").onclick = () => {
  const video = selected();
  const { start, end } = timesOf(video);
  const margin = Math.max((end - start) / 10, 1 / video.rate);
  choose({ zoom: choicesOf(video).zoom ? null : [Math.max(start - margin, 0), Math.min(end + margin, video.duration)] });
};

onChange(render);
addEventListener("resize", () => selected() && render());
