// Asking the server what the choices come to, and showing what it refuses beside the field at fault.

import { call, latest, settle } from "./api.js";
import { choicesOf, formOf } from "./choices.js";
import { $, write } from "./dom.js";
import { sentence } from "./format.js";
import { changed, isReadable, onChange, planOf, refresh, selected, store } from "./store.js";

const planning = latest();
let returns = 0; // to this window, from another in which the user may have mended a file or a folder

const keyOf = (video) => JSON.stringify([video.id, video.version, formOf(video)]);

/** Why the video cannot be converted with the choices as they are, if that is known. */
export function errorOf(video) {
  const { error, key } = planOf(video);
  return error && isReadable(video) && key === keyOf(video) ? error : "";
}

async function plan(video, signal) {
  const [form, key, { start, end }] = [formOf(video), keyOf(video), choicesOf(video)];
  store.plans[video.id] = { ...planOf(video), isPending: true };
  changed();
  await settle(signal);
  const plan = await call("plan", { video: video.id, form }, signal).then(
    (plan) => ({ ...plan, placed: { start: { [start]: plan.start }, end: { [end]: plan.end } } }),
    ({ message, field }) => ({ placed: planOf(video).placed, cuts: planOf(video).cuts, error: message, field }),
  );
  signal.throwIfAborted();
  store.plans[video.id] = { ...plan, key };
  changed();
  await refresh(); // The rate of a folder of images changes its length.
}

function requestPlan() {
  const video = selected();
  planning(isReadable(video) ? keyOf(video) + returns : null, (signal) => plan(video, signal));
}

addEventListener("focus", () => {
  returns++;
  changed();
});

function controlFor(field) {
  const isSmooth = choicesOf(selected()).task === "smooth";
  const name = field === "factor" || (field === "fps" && isSmooth) ? "rate" : field;
  return document.querySelector(`[name="${name}"], [name=".${name}"], [data-field="${name}"]`);
}

let marked = null;

export function showProblem() {
  for (let node = marked; (node = node.parentElement?.closest("details")); ) node.open = true;
  $("problem").scrollIntoView({ block: "nearest" });
  return marked;
}

export function markProblem() {
  const { error, field } = planOf(selected());
  const control = isReadable(selected()) && field ? controlFor(field) : null;
  write($("problem"), control ? sentence(error) : "");
  if (control === marked) return;
  for (const name of ["aria-invalid", "aria-errormessage"]) marked?.removeAttribute(name);
  if (!(marked = control)) return;
  control.ariaInvalid = "true";
  control.setAttribute("aria-errormessage", "problem");
  control.closest(".row, .field, .check, .segments").after($("problem"));
  showProblem();
}

onChange(requestPlan);
