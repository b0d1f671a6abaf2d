// What the user has chosen, and the command's options that it comes to.

import { clamp, numberIn, rate, secondsIn } from "./format.js";
import { changed, planOf, selected, store } from "./store.js";

// These belong to one video, and all others to every video. Those from "More options" start with a dot.
const OWN = { start: "", end: "", playhead: null, zoom: null, isRamped: false, ramp: [], repair: false, name: "" };
const OWN_MORE = [".replace", ".cuts", ".input_fps"];
const RATE = ["rate", "unit", "fps"]; // A remedy gives a video its own.
const SAME_RATE = 0.002; // 59.94 passes for 60.
const FASTEST_SCREEN = 240;

export const moreOptions = () => Object.entries(store.setup.options).filter(([, option]) => option.help);

const ownOf = (video) => (store.kept.own[video.id] ??= {});

export function choicesOf(video) {
  const { options, defaultFactor } = store.setup;
  return {
    ...{ task: "smooth", rate: String(defaultFactor), unit: "factor", slow: "4", fps: "", folder: "" },
    ...{ quality: options.quality.default, fallback: options.fallback.default, size: options.size.default },
    ...Object.fromEntries(moreOptions().map(([name, option]) => [`.${name}`, option.default])),
    ...OWN,
    ...store.kept.shared,
    ...store.kept.own[video?.id],
  };
}

export function choose(values, video = selected()) {
  for (const [name, value] of Object.entries(values)) {
    const isOwn = name in OWN || OWN_MORE.includes(name) || name in ownOf(video);
    (isOwn ? ownOf(video) : store.kept.shared)[name] = value;
  }
  changed();
}

/** A finding's remedy comes as options of the command. */
export function applyRemedy({ fps, ...others }, video) {
  Object.assign(ownOf(video), others, fps && { rate: fps, unit: "fps", fps });
  changed();
}

export const hasOwnRate = (video) => "rate" in (store.kept.own[video?.id] ?? {});

export function shareRate(video) {
  for (const name of RATE) delete ownOf(video)[name];
  changed();
}

/** The frames a second that Smoother would give, or NaN. */
export function smoothRate(video) {
  const choices = choicesOf(video);
  return numberIn(choices.rate) * (choices.unit === "factor" ? video.baseRate : 1);
}

/** What is odd about the rate that Smoother would give this video, if anything. */
export function rateWarning(video) {
  const { task, repair } = choicesOf(video);
  const result = smoothRate(video);
  if (task !== "smooth" || !(result > 0)) return "";
  const gain = result / video.baseRate - 1;
  if (gain < -SAME_RATE) return `${rate(result)} is lower than this video's ${rate(video.baseRate)}, so it would be less smooth.`;
  if (gain < SAME_RATE) return repair || video.findings?.length !== 0 ? "" : `This video has ${rate(video.baseRate)} already.`;
  return result > FASTEST_SCREEN ? `${rate(result)} is more than most screens show, and takes long to make.` : "";
}

/** The start, the end and the playhead, in seconds. Only the server can place a timecode or a frame's number. */
export function timesOf(video) {
  const choices = choicesOf(video);
  const secondsOf = (name) => secondsIn(choices[name]) || planOf(video).placed?.[name][choices[name]];
  const start = clamp(secondsOf("start") || 0, 0, video.duration);
  const end = clamp(secondsOf("end") || video.duration, start, video.duration);
  const middle = Math.floor((video.duration / 2) * video.rate + 1e-6) / video.rate;
  return { start, end, playhead: clamp(choices.playhead ?? middle, start, end) };
}

/** Points of [seconds, how many times slower] that go down into slow motion around a time, and back out. */
export function rampAround(video, time) {
  const { start, end } = timesOf(video);
  const reach = Math.max((end - start) / 4, 0.005);
  const middle = Math.max(Math.min(time, end - reach), start + reach);
  const slow = numberIn(choicesOf(video).slow) || 4;
  return [-1, -0.4, 0.4, 1].map((offset) => [Number((middle + offset * reach).toFixed(3)), Math.abs(offset) < 1 ? slow : 1]);
}

export function hasPointInRange(video, points) {
  const { start, end } = timesOf(video);
  return points.some(([time]) => start - 0.001 <= time && time <= end + 0.001);
}

/** While the start and end leave out all the user's points, a plain ramp between them stands in. */
export function rampOf(video) {
  const { ramp } = choicesOf(video);
  const { start, end } = timesOf(video);
  return hasPointInRange(video, ramp) ? ramp : rampAround(video, (start + end) / 2);
}

/** What the server needs to plan a video's job. An empty field means the default, so one that needs a number is a space. */
export function formOf(video) {
  const trimmed = Object.entries(choicesOf(video)).map(([name, value]) => [name, name === "folder" ? value : (value?.trim?.() ?? value)]);
  const choices = Object.fromEntries(trimmed);
  const { task, start, end, quality, fallback, size, repair, fps, folder, name } = choices;
  const ramp = () => rampOf(video).map(([time, slow]) => `${time}=${slow}`).join();
  const timing = {
    smooth: () => ({ [choices.unit]: choices.rate || " ", repair }),
    slow: () => ({ ...(choices.isRamped ? { ramp: ramp() } : { slow: choices.slow || " " }), fps, repair }),
    repair: () => ({ fps, repair: true }),
  };
  const more = moreOptions().map(([name, option]) => {
    const value = choices[`.${name}`];
    return [name, option.isList ? (value.match(/\S+/g) ?? []) : value];
  });
  return { options: { ...timing[task](), start, end, quality, fallback, size, ...Object.fromEntries(more) }, folder, name };
}
