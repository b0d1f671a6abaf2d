// The form. Its lists of choices and its defaults are the command's own.

import { choicesOf, choose, hasOwnRate, moreOptions, rampAround, rateWarning, shareRate, smoothRate, timesOf } from "./choices.js";
import { chooseFolder } from "./chooser.js";
import { $, element, setValue, write } from "./dom.js";
import { capital } from "./format.js";
import { isReadable, onChange, planOf, selected, store } from "./store.js";

const HINTS = {
  quality: {
    fast: "The quickest. Good for calm scenes.",
    balanced: "Right for most videos.",
    best: "Several times slower, and cleaner in hard motion.",
  },
  size: {
    small: "For sharing, with a little loss.",
    standard: "No visible loss.",
    master: "A large file, for further editing.",
  },
};
const form = $("form");

function fieldFor([name, option]) {
  const { label } = option;
  const isSwitch = typeof option.default === "boolean";
  const control = option.choices.length
    ? element("select", {}, ...option.choices.map((choice) => new Option(choice || "Automatic", choice)))
    : element("input", { type: isSwitch ? "checkbox" : "text", spellcheck: false });
  control.name = `.${name}`;
  control.setAttribute("aria-describedby", `about-${name}`);
  const help = option.help + (option.isList ? " Put spaces between several." : "");
  return element(
    "div",
    {},
    isSwitch ? element("label", { className: "check" }, control, label) : element("label", { className: "field" }, label, control),
    element("p", { className: "hint", id: `about-${name}` }, help),
  );
}

export function buildForm() {
  for (const name of Object.keys(HINTS)) {
    const radio = (value) => element("label", {}, element("input", { type: "radio", name, value }), capital(value));
    $(name).append(...store.setup.options[name].choices.map(radio));
  }
  $("more").append(...moreOptions().map(fieldFor));
}

onChange(() => {
  const video = selected();
  const choices = choicesOf(video);
  form.inert = !isReadable(video);
  for (const control of form.querySelectorAll("[name]")) {
    const value = choices[control.name];
    if (control.type === "radio") control.checked = control.value === value;
    else if (control.type === "checkbox") control.checked = value;
    else setValue(control, String(value));
  }
  for (const part of form.querySelectorAll("[data-task]")) part.hidden = !part.dataset.task.includes(choices.task);
  for (const chip of form.querySelectorAll("[data-set]")) {
    chip.ariaPressed = Object.entries(JSON.parse(chip.dataset.set)).every(([name, value]) => choices[name] === value);
  }
  for (const name of Object.keys(HINTS)) write($(`${name}-hint`), HINTS[name][choices[name]] ?? "");
  const used = moreOptions().filter(([name, option]) => choices[`.${name}`] !== option.default);
  write($("more-summary"), used.length ? `More options (${used.length} changed)` : "More options");
  write($("fallback-value"), choices.fallback === "0" ? "Never" : choices.fallback);
  $("steady").hidden = choices.isRamped;
  form.elements.name.placeholder = planOf(video).name ?? "";
  write($("rate-warning"), isReadable(video) ? rateWarning(video) : "");
  $("own-rate").hidden = !hasOwnRate(video);
  write($("folder"), planOf(video).folder ?? (choices.folder || "The default"));
  $("reset-folder").hidden = !choices.folder;
});

/** The number follows a change of its unit, so that the result stays the same. */
function rateIn(unit, video) {
  const number = unit === "fps" ? smoothRate(video).toFixed(3) : (smoothRate(video) / video.baseRate).toFixed(2);
  return number > 0 ? String(Number(number)) : choicesOf(video).rate;
}

form.oninput = ({ target }) => {
  const video = selected();
  if (target.name === "unit") choose({ rate: rateIn(target.value, video) });
  if (target.name === "isRamped" && !choicesOf(video).ramp.length) choose({ ramp: rampAround(video, timesOf(video).playhead) });
  choose({ [target.name]: target.type === "checkbox" ? target.checked : target.value });
};
form.onclick = ({ target }) => {
  if (target.dataset.set) choose(JSON.parse(target.dataset.set));
};
form.onsubmit = (event) => event.preventDefault();

$("share-rate").onclick = () => shareRate(selected());
$("reset-folder").onclick = () => choose({ folder: "" });
$("change-folder").onclick = async () => {
  const folder = await chooseFolder(planOf(selected()).folder);
  if (folder) choose({ folder });
};
