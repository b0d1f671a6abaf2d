// The points of a speed ramp, under the timeline. Each is [seconds, how many times slower].

import { choicesOf, choose, hasPointInRange, rampOf, timesOf } from "./choices.js";
import { $, syncList, write } from "./dom.js";
import { clamp, clock } from "./format.js";
import { drag, placeIn } from "./pointer.js";
import { scaleOf } from "./scale.js";
import { changed, isReadable, onChange, selected, store } from "./store.js";

const SLOWS = [0.25, 0.5, 1, 1.5, 2, 3, 4, 6, 8, 12, 16]; // The lane's levels, from its bottom to its top.
const CLOSEST_SECONDS = 0.01;
let current = -1; // the point that was touched last

const rounded = (time) => Number(time.toFixed(3));
const levelOf = (slow) => Math.max(SLOWS.findLastIndex((level) => level <= slow), 0);
const depthOf = (slow) => 100 - (levelOf(slow) / (SLOWS.length - 1)) * 100;
const pointsNow = () => rampOf(selected());
const slowAt = (level) => SLOWS[clamp(Math.round(level), 0, SLOWS.length - 1)];
const canRemove = () => current in pointsNow() && hasPointInRange(selected(), pointsNow().toSpliced(current, 1));
const inWords = (slow) => (slow === 1 ? "normal speed" : slow > 1 ? `${slow}× slower` : `${Number((1 / slow).toFixed(2))}× faster`);

/** Move a point to a time, and up by some levels. It stays between its neighbours, and does not leave the range. */
function move(index, [from, slow], time, lift) {
  const points = pointsNow();
  const { start, end } = timesOf(selected());
  const earliest = Math.max(index ? points[index - 1][0] + CLOSEST_SECONDS : 0, Math.min(start, from));
  const last = Math.min((points[index + 1]?.[0] ?? Infinity) - CLOSEST_SECONDS, Math.max(end, from));
  const playhead = earliest <= last ? clamp(time, earliest, last) : from;
  choose({ ramp: points.with(index, [rounded(playhead), Math.round(lift) ? slowAt(levelOf(slow) + lift) : slow]), playhead });
}

/** Without a speed, it has that of the point before it. */
function add(time, slow) {
  const points = pointsNow();
  const isCrowded = points.some(([other]) => Math.abs(other - time) < CLOSEST_SECONDS);
  if (isCrowded || points.length >= store.setup.mostRampPoints) return;
  current = points.filter(([other]) => other < time).length;
  choose({ ramp: points.toSpliced(current, 0, [rounded(time), slow ?? points[Math.max(current - 1, 0)][1]]) });
}

function remove() {
  if (canRemove()) choose({ ramp: pointsNow().toSpliced(current, 1) });
  current = Math.min(current, pointsNow().length - 1);
}

function onKey(event, index) {
  const point = pointsNow()[index];
  const stepped = scaleOf(selected()).stepped(point[0], event);
  const lift = { ArrowUp: 1, ArrowDown: -1 }[event.key];
  current = index;
  if (event.key === "Delete" || event.key === "Backspace") remove();
  else if (lift) move(index, point, point[0], lift);
  else if (!Number.isNaN(stepped)) move(index, point, stepped, 0);
  else return;
  event.preventDefault();
}

function onPress(press, index) {
  const [point, scale] = [pointsNow()[index], scaleOf(selected())];
  drag(press, $("ramp-lane"), (across, down) => {
    const time = across ? scale.timeAt(scale.shareOf(point[0]) + across) : point[0];
    move(index, point, time, -down * (SLOWS.length - 1));
  });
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
  const { task, isRamped } = choicesOf(video);
  $("ramp").hidden = !isReadable(video) || task !== "slow" || !isRamped;
  if ($("ramp").hidden) return;
  const [scale, ramp] = [scaleOf(video), rampOf(video)];
  $("ramp-curve").setAttribute("d", curveThrough(ramp, scale));
  $("ramp-area").setAttribute("d", `${curveThrough(ramp, scale)}V${depthOf(1)}H0Z`);
  $("ramp-lane").style.setProperty("--normal", `${depthOf(1)}%`);
  $("remove-point").disabled = !canRemove();
  syncList($("ramp-points"), ramp, "point-template", (parts, [time, slow], node, index) => {
    scale.place(node, time);
    node.style.top = `${depthOf(slow)}%`;
    node.classList.toggle("current", index === current);
    write(parts.label, `${slow}×`);
    node.title = `${inWords(slow)} at ${clock(time)}`;
    Object.assign(node, { ariaLabel: `Ramp point ${index + 1}`, ariaValueNow: slow, ariaValueText: node.title });
    node.onkeydown = (event) => onKey(event, index);
    node.onpointerdown = (press) => onPress(press, index);
    node.onfocus = () => {
      current = index;
      changed();
    };
  });
});

$("remove-point").onclick = remove;
$("reset-ramp").onclick = () => choose({ ramp: [] });
$("ramp-lane").ondblclick = (event) => {
  const [across, down] = placeIn($("ramp-lane"), event);
  if (!event.target.closest(".point")) add(scaleOf(selected()).timeAt(across), slowAt((1 - down) * (SLOWS.length - 1)));
};
$("add-point").onclick = () => {
  const { end, playhead } = timesOf(selected());
  const times = pointsNow().map(([time]) => time);
  const isTaken = times.some((time) => Math.abs(time - playhead) < CLOSEST_SECONDS);
  add(isTaken ? (playhead + (times.find((time) => time > playhead + CLOSEST_SECONDS) ?? end)) / 2 : playhead);
};
