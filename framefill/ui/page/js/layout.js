// Which parts of the page are on show.

import { $ } from "./dom.js";
import { onChange, selected, store } from "./store.js";

let shown;

onChange(() => {
  const isEmpty = !store.videos.length && !store.uploads.length;
  $("app").hidden = false;
  $("app").inert = store.isOffline;
  $("app").classList.toggle("empty", isEmpty);
  $("offline").hidden = !store.isOffline;
  $("welcome").hidden = !isEmpty;
  for (const id of ["library", "editor", "settings"]) $(id).hidden = isEmpty;
  if (shown && shown !== selected()?.id) scrollTo(0, 0); // The queue may have pushed the preview out of sight.
  shown = selected()?.id;
});
