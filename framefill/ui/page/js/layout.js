// Which parts of the page are on show.

import { $ } from "./dom.js";
import { onChange, store } from "./store.js";

onChange(() => {
  const isEmpty = !store.videos.length && !store.uploads.length;
  $("app").hidden = false;
  $("app").inert = store.isOffline;
  $("app").classList.toggle("empty", isEmpty);
  $("offline").hidden = !store.isOffline;
  $("welcome").hidden = !isEmpty;
  for (const id of ["library", "editor", "settings"]) $(id).hidden = isEmpty;
});
