// The dialog that browses the computer's folders, for videos or for a place to save them.

import { call, latest, posterOf } from "./api.js";
import { $, element, showPicture, syncList, write } from "./dom.js";
import { bytes, count, sentence } from "./format.js";
import { act, select, store } from "./store.js";

const EMPTY = { path: "", folders: [], videos: [], images: 0 };
const loading = latest();
const checked = new Set(); // in any folder
let listing = EMPTY;
let wantsFolder = false;
let result = null;

const isTyped = () => $("path").value !== listing.path;
const originals = () => listing.videos.filter((video) => !video.isResult);
const hasAllChecked = () => originals().every((video) => checked.has(video.path));

function remarkOn({ folders, videos, images }) {
  if (folders.length) return "";
  if (wantsFolder) return "No folders in here.";
  if (videos.length) return "";
  return images > 1 ? "No videos in here, but the images can be the frames of one." : "No videos in here. Go up, or pick a place above.";
}

function show(found) {
  listing = found;
  store.kept.folder = $("path").value = found.path;
  write($("chooser-message"), remarkOn(found));
  $("contents").scrollTop = 0;
  $("naming").hidden = true;
  render();
  $("contents").focus();
}

function complain(field, message = "") {
  for (const input of [$("path"), $("folder-name")]) input.ariaInvalid = input === field ? "true" : null;
  write($("chooser-problem"), message && sentence(message));
  field?.focus();
}

/** Have the server give a listing, and then do what the user meant it for. A failure is about the `field`. */
function load(name, values, field, then = () => {}) {
  const work = async (signal) => {
    const found = await call(name, { ...values, inside: listing.path }, signal);
    complain(null);
    show(found);
    if (found.file && !wantsFolder) finish([...checked, found.file]);
    else then();
  };
  loading(Symbol(), work, (error) => complain(field, error.message));
}

const browse = (path, then) => load("browse", { path }, $("path"), then);

function fillFile(parts, video, node) {
  write(parts.name, video.name);
  write(parts.size, bytes(video.bytes) + (video.isResult ? " · made by framefill" : ""));
  showPicture(parts.poster, posterOf(video));
  parts.check.checked = checked.has(video.path);
  parts.check.onchange = () => {
    checked[parts.check.checked ? "add" : "delete"](video.path);
    render();
  };
  node.ondblclick = () => finish([...checked, video.path]);
  node.onkeydown = (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    node.ondblclick();
  };
}

function render() {
  const videos = wantsFolder ? [] : listing.videos;
  const byPath = (entries) => entries.map((entry) => ({ ...entry, id: entry.path }));
  syncList($("folders"), byPath(listing.folders), "folder-template", (parts, folder) => {
    write(parts.name, folder.name);
    parts.open.onclick = () => browse(folder.path);
  });
  syncList($("files"), byPath(videos), "file-template", fillFile);
  $("parent").disabled = !listing.parent;
  $("new-folder").hidden = !wantsFolder;
  $("new-folder").disabled = !listing.path;
  $("select-all").hidden = videos.length < 2 || !originals().length;
  write($("select-all"), hasAllChecked() ? "Select none" : "Select all");
  $("use-images").hidden = wantsFolder || listing.images < 2 || videos.length > 0;
  write($("use-images"), `Use these ${listing.images} images as a video`);
  write($("chooser-done"), wantsFolder ? "Save here" : checked.size ? `Add ${count(checked.size, "video")}` : "Add");
  $("chooser-done").disabled = !isTyped() && !(wantsFolder ? listing.path : checked.size);
}

function finish(paths) {
  result = [...new Set(paths)];
  $("chooser").close();
}

function accept() {
  if (wantsFolder) finish([listing.path]);
  else if (checked.size) finish(checked);
}

/** Resolves to the chosen paths, of which there are none if the user thinks better of it. */
function open(title, folder) {
  [result, listing, $("path").value, $("naming").hidden] = [[], EMPTY, folder, true];
  checked.clear();
  complain(null);
  write($("chooser-title"), title);
  write($("chooser-message"), "");
  const places = store.setup.places.map(({ name, path }) => element("button", { onclick: () => browse(path) }, name));
  $("places").replaceChildren(...places);
  render();
  $("chooser").showModal();
  browse(folder);
  return new Promise((resolve) => ($("chooser").onclose = () => resolve(result))).finally(() => loading(null));
}

export async function chooseVideos() {
  wantsFolder = false;
  const paths = await open("Choose videos", store.kept.folder ?? store.setup.folder);
  $("files").replaceChildren();
  if (!paths.length) return;
  const [first] = await act("add", { paths });
  select(first);
  $("videos").querySelector(`[data-id="${first}"] button`)?.focus();
}

export async function chooseFolder(from) {
  wantsFolder = true;
  return (await open("Choose a folder for the results", from ?? store.setup.folder))[0];
}

const makeFolder = (then) => load("make_folder", { name: $("folder-name").value }, $("folder-name"), then);

$("add").onclick = $("choose").onclick = chooseVideos;
$("chooser-close").onclick = () => finish([]);
$("chooser-done").onclick = () => {
  if (!$("naming").hidden && $("folder-name").value.trim()) makeFolder(accept);
  else if (isTyped()) browse($("path").value, accept);
  else accept();
};
$("use-images").onclick = () => finish([...checked, listing.path]);
$("parent").onclick = () => browse(listing.parent);
$("path").oninput = render;
$("select-all").onclick = () => {
  if (hasAllChecked()) for (const video of listing.videos) checked.delete(video.path);
  else for (const video of originals()) checked.add(video.path);
  render();
};
$("new-folder").onclick = () => {
  [$("naming").hidden, $("folder-name").value] = [false, ""];
  $("folder-name").focus();
};
$("location").onsubmit = (event) => {
  event.preventDefault();
  browse($("path").value);
};
$("naming").onsubmit = (event) => {
  event.preventDefault();
  makeFolder();
};
