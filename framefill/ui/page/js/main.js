// Starts the page. Each module below draws its own part whenever the store changes, in this order.

import "./layout.js";
import "./plan.js";
import "./preview.js";
import "./cuts.js";
import "./videos.js";
import "./viewer.js";
import "./timeline.js";
import "./ramp.js";
import "./convert.js";
import "./queue.js";
import "./taken.js";
import "./drop.js";
import { call } from "./api.js";
import { chooseVideos } from "./chooser.js";
import { toast } from "./dom.js";
import { sentence } from "./format.js";
import { buildForm } from "./settings.js";
import { refresh, store } from "./store.js";

addEventListener("unhandledrejection", ({ reason }) => toast(sentence(reason.message)));

addEventListener("click", async ({ target }) => {
  if (!target.matches("[data-copy]")) return;
  await navigator.clipboard.writeText(target.previousElementSibling.textContent);
  toast("Copied the command.");
});

store.setup = await call("setup");
buildForm();
await refresh();
const isBlank = !store.videos.length && !store.jobs.length && !store.kept.folder; // The dialog would hide a Resume button.
if (store.setup.beginsWithBrowsing && isBlank) chooseVideos();
