// The dialog that browses the computer's folders, for videos or for a place to save them.

import { call, latest, posterOf } from "./api.js";
import { $, element, showPicture, syncList, write } from "./dom.js";
import { bytes, count, sentence } from "./format.js";
import { act, select, store } from "./store.js";

const EMPTY = { folders: [], videos: [], images: 0 };
const loading = latest();
let listing = EMPTY;
let checked = new Set();
let wantsFolder = false;
let result = null;

function remarkOn({ folders, videos, images }) {
  if (folders.length) return "";
  if (wantsFolder) return "No folders in here.";
  if (videos.length) return "";
  return images > 1 ? "No videos in here, but the images can be the frames of one." : "No videos in here. Go up, or pick a place above.";
}

function browse(path) {
  const show = (found, message) => {
    listing = found;
    checked = new Set(found.file ? [found.file] : []);
    $("path").value = found.path;
    write($("chooser-message"), message);
    $("contents").scrollTop = 0;
    render();
  };
  const work = async (signal) => {
    const found = await call("browse", { path }, signal);
    show(found, remarkOn(found));
    store.kept.folder = found.path;
    if (found.file && !wantsFolder) finish([found.file]);
    else $("contents").focus();
  };
  const nothing = { ...EMPTY, path, parent: store.kept.folder, failed: true };
  const fail = (error) => show(nothing, `${sentence(error.message)} Type another folder, or pick a place above.`);
  loading(Symbol(), work, fail);
}

function render() {
  const videos = wantsFolder ? [] : listing.videos;
  const byPath = (entries) => entries.map((entry) => ({ ...entry, id: entry.path }));
  syncList($("folders"), byPath(listing.folders), "folder-template", (parts, folder) => {
    write(parts.name, folder.name);
    parts.open.onclick = () => browse(folder.path);
  });
  syncList($("files"), byPath(videos), "file-template", (parts, video, node) => {
    write(parts.name, video.name);
    write(parts.size, bytes(video.bytes));
    showPicture(parts.poster, posterOf(video.path));
    parts.check.checked = checked.has(video.path);
    parts.check.onchange = () => {
      checked[parts.check.checked ? "add" : "delete"](video.path);
      render();
    };
    node.ondblclick = () => finish(new Set([...checked, video.path]));
    node.onkeydown = (event) => {
      if (event.key !== "Enter") return;
      event.preventDefault();
      node.ondblclick();
    };
  });
  $("parent").disabled = !listing.parent;
  $("select-all").hidden = videos.length < 2;
  write($("select-all"), checked.size === videos.length ? "Select none" : "Select all");
  $("use-images").hidden = wantsFolder || listing.images < 2 || videos.length > 0;
  write($("use-images"), `Use these ${listing.images} images as a video`);
  write($("chooser-done"), wantsFolder ? "Save here" : checked.size ? `Add ${count(checked.size, "video")}` : "Add");
  $("chooser-done").disabled = wantsFolder ? !listing.path || listing.failed : !checked.size;
}

function finish(paths) {
  result = [...paths];
  $("chooser").close();
}

/** Resolves to the chosen paths, of which there are none if the user thinks better of it. */
function open(title, folder) {
  [result, listing] = [[], EMPTY];
  write($("chooser-title"), title);
  const places = store.setup.places.map(({ name, path }) => element("button", { onclick: () => browse(path) }, name));
  $("places").replaceChildren(...places);
  render();
  $("chooser").showModal();
  browse(folder);
  return new Promise((resolve) => ($("chooser").onclose = () => resolve(result)));
}

export async function chooseVideos() {
  wantsFolder = false;
  const paths = await open("Choose videos", store.kept.folder ?? store.setup.folder);
  $("files").replaceChildren();
  if (paths.length) select((await act("add", { paths }))[0]);
}

export async function chooseFolder(from) {
  wantsFolder = true;
  return (await open("Choose a folder for the results", from ?? store.setup.folder))[0];
}

$("add").onclick = $("choose").onclick = chooseVideos;
$("chooser-close").onclick = () => finish([]);
$("chooser-done").onclick = () => finish(wantsFolder ? [listing.path] : checked);
$("use-images").onclick = () => finish([listing.path]);
$("parent").onclick = () => browse(listing.parent);
$("select-all").onclick = () => {
  checked = new Set(checked.size === listing.videos.length ? [] : listing.videos.map((video) => video.path));
  render();
};
$("location").onsubmit = (event) => {
  event.preventDefault();
  browse($("path").value);
};
