// What the result will be, and sending it to the queue. A file is replaced only after asking.

import { formOf } from "./choices.js";
import { $, showRemarks, toast, write } from "./dom.js";
import { count, length, rate, remarksFrom, sentence } from "./format.js";
import { act, isReadable, onChange, selected, store } from "./store.js";

/** Resolves to "replace", "keep", or "" to skip it. */
function askAbout({ taken, folder, isQueued }, hasOthers) {
  const dialog = $("taken");
  const where = isQueued ? "is being made by another job in the queue" : `is already in ${folder}`;
  write($("taken-text"), `“${taken}” ${where}.`);
  $("for-all-label").hidden = !hasOthers;
  $("for-all").checked = false;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue)));
}

/** Make a call that queues a job, once for each of the `requests`. */
export async function enqueue(name, requests) {
  let answerForAll = null;
  for (const request of requests) {
    let reply = await act(name, request);
    if (reply.taken) {
      const existing = answerForAll ?? (await askAbout(reply, request !== requests.at(-1)));
      if ($("for-all").checked) answerForAll = existing;
      if (existing) reply = await act(name, { ...request, existing });
    }
    if (reply.job && request === requests[0]) {
      $("jobs").querySelector(`[data-id="${reply.job}"]`)?.scrollIntoView({ block: "nearest" });
    }
  }
}

let isSending = false;

async function convert(videos) {
  if (isSending) return;
  isSending = true;
  const requests = videos.map((video) => ({ video: video.id, form: formOf(video) }));
  await enqueue("convert", requests).catch((error) => toast(sentence(error.message)));
  isSending = false;
}

onChange(() => {
  const { plan, videos } = store;
  const isPlanned = Boolean(plan.name) && !plan.error;
  $("go").classList.toggle("pending", Boolean(plan.isPending));
  $("outcome").hidden = !isReadable(selected()) || Boolean(plan.error);
  write($("outcome-name"), isPlanned ? plan.name : "Checking…");
  write($("outcome-facts"), isPlanned ? `${rate(plan.rate)} · ${length(plan.duration)}` : "");
  write($("command"), plan.command ?? "");
  showRemarks($("remarks"), remarksFrom(plan.error ? { error: [plan.error] } : { warning: plan.warnings ?? [] }));
  const notes = isPlanned ? plan.notes : [];
  $("notes").hidden = !notes.length;
  write($("notes-summary"), `${count(notes.length, "note")} on the result`);
  showRemarks($("notes-list"), remarksFrom({ note: notes }));
  $("convert").disabled = !isPlanned;
  $("convert-all").hidden = videos.length < 2;
  $("convert-all").disabled = Boolean(plan.error);
  write($("convert-all"), `Convert all ${videos.length}`);
});

$("convert").onclick = () => convert([selected()]);
$("convert-all").onclick = () => convert(store.videos);
