// The question about a result's name that is taken. The job waits in the server, so a reload asks again.

import { $, write } from "./dom.js";
import { act, onChange, store } from "./store.js";

const dialog = $("taken");
const QUESTIONS = {
  file: ({ folder }) => ["Replace the existing file?", `is already in ${folder}.`],
  queued: () => ["Replace the other job?", "is being made by another job in the queue, which Replace cancels."],
  unfinished: () => ["Replace the unfinished job?", "belongs to an unfinished job with other settings, which Replace gives up."],
};
let asked = null; // the job, until the server has its answer

onChange(() => {
  const asking = store.isOffline ? [] : store.jobs.filter((job) => job.state === "asking");
  if (asked && !asking.some((job) => job.id === asked.id)) {
    asked = null;
    dialog.close();
  }
  if (!asked && asking.length) {
    const [title, text] = QUESTIONS[(asked = asking[0]).clash](asked);
    write($("taken-title"), title);
    write($("taken-text"), `“${asked.name}” ${text}`);
    $("for-all").checked = false;
    dialog.returnValue = "";
    dialog.showModal();
  }
  const mayAsk = (job) => job.request === asked?.request && ["checking", "asking"].includes(job.state);
  $("for-all-label").hidden = store.jobs.filter(mayAsk).length < 2;
});

dialog.onclose = async () => {
  const job = asked;
  if (!job || dialog.open) return; // It was answered in another tab.
  const answer = { job: job.id, existing: dialog.returnValue || "skip", for_all: $("for-all").checked };
  await act("answer", answer).finally(() => asked === job && (asked = null));
};
