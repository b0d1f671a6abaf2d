// The points of a speed ramp, under the timeline. Each is [seconds, how many times slower].

import { choicesOf, choose, timesOf } from "./choices.js";
import { $, drag, syncList, write } from "./dom.js";
import { clamp, clock } from "./format.js";
import { scaleOf } from "./scale.js";
import { changed, isReadable, onChange, selected, store } from "./store.js";

const SLOWS = [0.25, 0.5, 1, 1.5, 2, 3, 4, 6, 8, 12, 16]; // The lane's levels, from its bottom to its top.
const CLOSEST_SECONDS = 0.01;
let current = -1; // the point that was touched last

const rounded = (time) => Number(time.toFixed(3));
const levelOf = (slow) => Math.max(SLOWS.findLastIndex((level) => level <= slow), 0);
const depthOf = (slow) => 100 - (levelOf(slow) / (SLOWS.length - 1)) * 100;
const pointsNow = () => choicesOf(selected()).ramp;
const inWords = (slow) => (slow === 1 ? "normal speed" : slow > 1 ? `${slow}× slower` : `${1 / slow}× faster`);

/** Down into slow motion around the playhead, and back out. */
export function firstRamp(video) {
  const { start, end, playhead } = timesOf(video);
  const reach = (end - start) / 4;
  const middle = clamp(playhead, start + reach, end - reach);
  const slow = SLOWS[levelOf(Number(choicesOf(video).slow) || 4)];
  return [-1, -0.4, 0.4, 1].map((offset) => [rounded(middle + offset * reach), Math.abs(offset) < 1 ? slow : 1]);
}

/** A point stays between its neighbours. */
function move(index, time, level) {
  const points = pointsNow();
  const earliest = index ? points[index - 1][0] + CLOSEST_SECONDS : 0;
  const last = (points[index + 1]?.[0] ?? Infinity) - CLOSEST_SECONDS;
  const point = [rounded(clamp(time, earliest, last)), SLOWS[clamp(Math.round(level), 0, SLOWS.length - 1)]];
  choose({ ramp: points.with(index, point), playhead: point[0] });
}

function add(time) {
  const points = pointsNow();
  const isCrowded = points.some(([other]) => Math.abs(other - time) < CLOSEST_SECONDS);
  if (isCrowded || points.length >= store.setup.mostRampPoints) return;
  current = points.filter(([other]) => other < time).length;
  choose({ ramp: points.toSpliced(current, 0, [rounded(time), points[Math.max(current - 1, 0)][1]]) });
}

function remove() {
  if (pointsNow().length > 1) choose({ ramp: pointsNow().toSpliced(current, 1) });
  current = Math.min(current, pointsNow().length - 1);
}

function onKey(event, index) {
  const [time, slow] = pointsNow()[index];
  const stepped = scaleOf(selected()).stepped(time, event);
  const lift = { ArrowUp: 1, ArrowDown: -1 }[event.key];
  if (event.key === "Delete" || event.key === "Backspace") remove();
  else if (lift) move(index, time, levelOf(slow) + lift);
  else if (!Number.isNaN(stepped)) move(index, stepped, levelOf(slow));
  else return;
  event.preventDefault();
}

function curveThrough(points, scale) {
  const places = points.map(([time, slow]) => [scale.shareOf(time) * 100, depthOf(slow)]);
  const eases = places.slice(1).map(([x, y], index) => {
    const [fromX, fromY] = places[index];
    return `C${(2 * fromX + x) / 3} ${fromY} ${(fromX + 2 * x) / 3} ${y} ${x} ${y}`;
  });
  return `M${Math.min(places[0][0], 0)} ${places[0][1]}H${places[0][0]}${eases.join("")}H${Math.max(places.at(-1)[0], 100)}`;
}

onChange(() => {
  const video = selected();
  const { task, isRamped, ramp } = choicesOf(video);
  $("ramp").hidden = !isReadable(video) || task !== "slow" || !isRamped;
  if ($("ramp").hidden) return;
  const scale = scaleOf(video);
  $("ramp-curve").setAttribute("d", curveThrough(ramp, scale));
  $("ramp-area").setAttribute("d", `${curveThrough(ramp, scale)}V${depthOf(1)}H0Z`);
  $("ramp-lane").style.setProperty("--normal", `${depthOf(1)}%`);
  $("remove-point").disabled = !ramp[current] || ramp.length < 2;
  syncList($("ramp-points"), ramp, "point-template", (parts, [time, slow], node, index) => {
    scale.place(node, time);
    node.style.top = `${depthOf(slow)}%`;
    node.classList.toggle("current", index === current);
    write(parts.label, `${slow}×`);
    node.title = `${inWords(slow)} at ${clock(time)}`;
    Object.assign(node, { ariaLabel: `Ramp point ${index + 1}`, ariaValueNow: slow, ariaValueText: node.title });
    node.onkeydown = (event) => onKey(event, index);
    node.onpointerdown = (press) =>
      drag(press, $("ramp-lane"), (x, y) => move(index, scale.timeAt(x), (1 - y) * (SLOWS.length - 1)));
    node.onfocus = () => {
      current = index;
      changed();
    };
  });
});

$("remove-point").onclick = remove;
$("ramp-lane").ondblclick = (event) => {
  const box = $("ramp-lane").getBoundingClientRect();
  add(scaleOf(selected()).timeAt((event.clientX - box.left) / box.width));
};
$("add-point").onclick = () => {
  const { end, playhead } = timesOf(selected());
  const times = pointsNow().map(([time]) => time);
  const isTaken = times.some((time) => Math.abs(time - playhead) < CLOSEST_SECONDS);
  add(isTaken ? (playhead + (times.find((time) => time > playhead + CLOSEST_SECONDS) ?? end)) / 2 : playhead);
};
