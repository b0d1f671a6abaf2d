// Numbers and messages as people read them.

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const rate = (fps) => `${Number(fps.toFixed(2))} fps`;

const OPTION_NAMES = {
  "--factor": "the factor",
  "--fps": "the frame rate",
  "--slow": "the slow-down",
  "--ramp": "the ramp",
  "--repair": "Repair",
  "--start": "the start",
  "--end": "the end",
  "--size": "the file size",
};

/** The library's messages are in lower case, but one that starts with a file's name must stay as it is. */
export function sentence(text) {
  const plain = text.replace(/(?<=^| )--[a-z]+(?=$|[ ,])/g, (option) => OPTION_NAMES[option] ?? option);
  return plain.replace(/^(?!framefill )[a-z]+ /, capital).replace(/[^.]$/, "$&.");
}

export function bytes(number) {
  const rounded = Number(number.toPrecision(3));
  const power = clamp(Math.floor(Math.log10(rounded) / 3), 0, 4);
  return `${Number((rounded / 1000 ** power).toPrecision(3))} ${["bytes", "kB", "MB", "GB", "TB"][power]}`;
}

/** Such as 1:02.5. It rounds down, since the command moves a start or an end up to the next frame. */
export function clock(seconds, places = 3) {
  const units = Math.floor(seconds * 10 ** places + 1e-6);
  const whole = Math.floor(units / 10 ** places);
  const fraction = String(units % 10 ** places).padStart(places, "0").replace(/0+$/, "");
  const parts = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60, whole % 60].slice(whole < 3600 ? 1 : 0);
  return parts.map((part, index) => String(part).padStart(index ? 2 : 1, "0")).join(":") + (fraction && `.${fraction}`);
}

export const length = (seconds) => (seconds < 59.95 ? `${Number(seconds.toFixed(1))} s` : clock(Math.round(seconds), 0));

export function roughly(seconds) {
  const minutes = Math.round(seconds / 60);
  if (seconds < 60) return `${Math.max(Math.round(seconds), 1)} s`;
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** Where to draw a typed time, or NaN. The server is the judge of what it means. */
export function secondsIn(text, fps) {
  if (/^\d+f$/.test(text)) return parseInt(text) / fps;
  if (!/^(\d+:){0,2}[\d.]+$/.test(text)) return NaN;
  return text.split(":").reduce((total, part) => total * 60 + Number(part), 0);
}

/** From lists of the library's messages, by their levels. */
export const remarksFrom = (levels) =>
  Object.entries(levels).flatMap(([level, texts]) => texts.map((text) => ({ level, text: sentence(text) })));
