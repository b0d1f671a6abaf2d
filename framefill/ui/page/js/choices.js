// What the user has chosen, and the command's options that it comes to.

import { clamp, secondsIn } from "./format.js";
import { changed, selected, store } from "./store.js";

// These belong to one video, and all others to every video. Those from "More options" start with a dot.
const OWN = { start: "", end: "", playhead: null, zoom: null, isRamped: false, ramp: [], repair: false, name: "" };
const OWN_MORE = [".replace", ".cuts", ".input_fps"];

export const moreOptions = () => Object.entries(store.setup.options).filter(([, option]) => option.help);

export function choicesOf(video) {
  const { options, defaultFactor } = store.setup;
  return {
    ...{ task: "smooth", rate: String(defaultFactor), unit: "factor", slow: "4", fps: "", folder: "" },
    ...{ quality: options.quality.default, size: options.size.default },
    ...Object.fromEntries(moreOptions().map(([name, option]) => [`.${name}`, option.default])),
    ...OWN,
    ...store.kept.shared,
    ...store.kept.own[video?.id],
  };
}

export function choose(values, video = selected()) {
  for (const [name, value] of Object.entries(values)) {
    const isOwn = name in OWN || OWN_MORE.includes(name);
    (isOwn ? (store.kept.own[video.id] ??= {}) : store.kept.shared)[name] = value;
  }
  changed();
}

/** What the server needs to plan a video's job. */
export function formOf(video) {
  const choices = choicesOf(video);
  const { task, start, end, quality, size, repair, fps, folder, name } = choices;
  const ramp = choices.ramp.map(([time, slow]) => `${time}=${slow}`).join();
  const timing = {
    smooth: { [choices.unit]: choices.rate || " ", repair },
    slow: { ...(choices.isRamped ? { ramp } : { slow: choices.slow || " " }), fps, repair },
    repair: { fps, repair: true },
  };
  const more = moreOptions().map(([name, option]) => {
    const value = choices[`.${name}`];
    return [name, option.isList ? (value.match(/\S+/g) ?? []) : value];
  });
  return { options: { ...timing[task], start, end, quality, size, ...Object.fromEntries(more) }, folder, name };
}

/** The start, the end and the playhead, in seconds. */
export function timesOf(video) {
  const choices = choicesOf(video);
  const start = clamp(secondsIn(choices.start, video.rate) || 0, 0, video.duration);
  const end = clamp(secondsIn(choices.end, video.rate) || video.duration, start, video.duration);
  return { start, end, playhead: clamp(choices.playhead ?? video.duration / 2, start, end) };
}

/** The choices that give a finding's remedy, which comes as options of the command. */
export function remedyChoices({ fps, ...others }, video) {
  if (!fps) return others;
  return choicesOf(video).task === "smooth" ? { ...others, rate: fps, unit: "fps" } : { ...others, fps };
}
