// Numbers and messages as people read them.

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const rate = (fps) => `${Number(fps.toFixed(2))} fps`;

/** The library's messages are in lower case, but one that starts with a file's name must stay as it is. */
export const sentence = (text) => text.replace(/^(?!framefill )[a-z]+ /, capital).replace(/[^.]$/, "$&.");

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

// These two give NaN for what they cannot read. The server is the judge of what a text means.

export function numberIn(text) {
  const [above, below = 1] = text.replace(",", ".").split("/").map(parseFloat);
  return above / below;
}

export function secondsIn(text) {
  if (!/^\s*(\d+:){0,2}[\d.]+\s*$/.test(text)) return NaN;
  return text.split(":").reduce((total, part) => total * 60 + Number(part), 0);
}

/** As much of a path's folder as tells it from the `others`, which have the same name. */
export function folderAmong(path, others) {
  const lastFolders = (of, number) => of.split(/[\\/]/).slice(0, -1).slice(-number).join("/");
  let number = 1;
  while (number < path.length && others.some((other) => lastFolders(other, number) === lastFolders(path, number))) number++;
  return lastFolders(path, number);
}

/** From lists of the library's messages, by their levels. */
export const remarksFrom = (levels) =>
  Object.entries(levels).flatMap(([level, texts]) => texts.map((text) => ({ level, text: sentence(text) })));
