// Files that are dropped on the page. A browser does not tell where they are, so the server gets a copy.

import { upload } from "./api.js";
import { $, toast } from "./dom.js";
import { changed, refresh, select, store } from "./store.js";

const hasFiles = (event) => event.dataTransfer.types.includes("Files");

async function copy(files) {
  const uploads = files.map((file) => {
    const controller = new AbortController();
    const forget = () => {
      store.uploads = store.uploads.filter((other) => other !== entry);
      controller.abort();
      changed();
    };
    const entry = { id: crypto.randomUUID(), name: file.name, bytes: file.size, file, signal: controller.signal, stop: forget };
    return entry;
  });
  store.uploads.push(...uploads);
  changed();
  for (const entry of uploads) {
    try {
      const id = await upload(entry.file, entry.signal);
      await refresh();
      if (entry === uploads[0]) select(id);
    } catch (error) {
      if (!entry.signal.aborted) toast(`${entry.name} could not be copied: ${error.message}. Use Add instead.`);
    }
    entry.stop();
  }
}

document.ondragenter = document.ondragover = (event) => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  $("drop-cover").hidden = false;
};
$("drop-cover").ondragleave = () => ($("drop-cover").hidden = true);

addEventListener("drop", (event) => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  $("drop-cover").hidden = true;
  $("chooser").close();
  const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
  const files = items.filter((item) => !item.webkitGetAsEntry()?.isDirectory).map((item) => item.getAsFile());
  if (files.length < items.length) toast("A folder cannot be dropped. Use Add to open it, and select all its videos.");
  copy(files);
});

addEventListener("beforeunload", (event) => {
  if (store.uploads.length) event.preventDefault();
});
