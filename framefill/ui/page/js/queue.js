// The jobs: waiting, running and ended.

import { $, showRemarks, syncList, toast, write } from "./dom.js";
import { bytes, count, remarksFrom, roughly, sentence } from "./format.js";
import { showMoments } from "./moments.js";
import { act, changed, isUnfinished, onChange, store } from "./store.js";

const percent = (job) => `${Math.floor((job.progress ?? 0) * 100)}%`;
const mishaps = new Map(); // why a button of a job did nothing, by job
let states; // as they last were, by job

function runningStatus(job) {
  if (job.isCancelling) return "Cancelling…";
  if (job.progress === null) return "Starting…";
  if (job.progress === 1) return "Finishing the file…";
  return job.secondsLeft === null ? percent(job) : `${percent(job)} · about ${roughly(job.secondsLeft)} left`;
}

function doneStatus({ report, isCancelling }) {
  const size = `${bytes(report.outputBytes ?? 0)}, from ${bytes(report.inputBytes ?? 0)}`;
  const done = isCancelling ? "Done before it could be cancelled" : `Done in ${roughly(report.seconds)}`;
  return `${done} · ${size} · ${count(report.newFrames, "new frame")}`;
}

const STATUSES = {
  checking: () => "Checking…",
  asking: () => "Its name is taken",
  waiting: () => "Waiting its turn",
  running: runningStatus,
  done: doneStatus,
  failed: () => "Failed",
  cancelled: () => "Cancelled. Nothing was saved.",
  skipped: (job) => (job.reason ? `Skipped: ${job.reason}` : "Skipped"),
  stopped: () => "Unfinished",
};
const RETRIES = { stopped: "Resume", skipped: "Convert anyway" };

function remarksOn(job) {
  const error = [job.state === "failed" && job.reason, mishaps.get(job.id)].filter(Boolean);
  const note = job.report?.notes ?? (job.state === "running" ? job.messages : []);
  const needsFile = job.state === "stopped" && !job.canRetry;
  const warning = needsFile ? ["to carry on, drop the file again and convert it with the same settings"] : job.report?.warnings;
  return remarksFrom({ error, warning: warning ?? [], note });
}

async function ask(job, name, values = { job: job.id }) {
  mishaps.delete(job.id);
  await act(name, values).catch((error) => mishaps.set(job.id, error.message));
  changed();
}

function fill(parts, job, node) {
  const isRunning = job.state === "running";
  const mayHaveChunks = job.state === "stopped" || (job.state === "failed" && Boolean(job.command));
  node.dataset.state = job.state;
  write(parts.name, job.name);
  write(parts.status, STATUSES[job.state](job));
  write(parts.where, job.state === "done" ? `Saved in ${job.folder}` : job.isDropped ? "" : `From ${job.input}`);
  write(parts.command, job.command);
  parts.details.hidden = !job.command;
  parts.dropped.hidden = !job.isDropped;
  parts.progress.hidden = !isRunning;
  parts.progress.value = job.progress ?? 0;
  showRemarks(parts.remarks, remarksOn(job));
  showMoments(parts, job);

  const dismiss = () => ask(job, "dismiss", { jobs: [job.id] });
  Object.assign(parts.cancel, { hidden: !isUnfinished(job), onclick: () => ask(job, "cancel") });
  Object.assign(parts.retry, { hidden: !job.canRetry, onclick: () => ask(job, "retry") });
  Object.assign(parts.reveal, { hidden: job.state !== "done", onclick: () => ask(job, "reveal") });
  Object.assign(parts.abandon, { hidden: !mayHaveChunks, onclick: dismiss });
  Object.assign(parts.dismiss, { hidden: isUnfinished(job) || mayHaveChunks, onclick: dismiss });
  write(parts.retry, RETRIES[job.state] ?? "Try again");
}

/** The queue may be out of sight, or not be seen at all. A failure outranks a success. */
function announce() {
  const news = states ? store.jobs.filter((job) => states.get(job.id) !== job.state) : [];
  const [failed, done] = ["failed", "done"].map((state) => news.findLast((job) => job.state === state));
  if (failed) toast(`${failed.name} failed. ${sentence(failed.reason)}`);
  else if (done) toast(`${done.name} is done.`);
  states = new Map(store.jobs.map((job) => [job.id, job.state]));
}

export const showJob = (id) => $("jobs").querySelector(`[data-id="${id}"]`)?.scrollIntoView({ block: "nearest" });

const finished = () => store.jobs.filter((job) => ["done", "cancelled", "skipped"].includes(job.state));

onChange(() => {
  const failures = store.jobs.filter((job) => job.state === "failed").length;
  $("queue").hidden = !store.jobs.length;
  $("clear").hidden = !finished().length;
  write($("failures"), failures ? `${failures} failed` : "");
  syncList($("jobs"), store.jobs, "job-template", fill);
  announce();
  const running = store.jobs.find((job) => job.state === "running" && !store.isOffline);
  document.title = [running && percent(running), $("failures").textContent, "framefill"].filter(Boolean).join(" · ");
});

$("clear").onclick = () => act("dismiss", { jobs: finished().map((job) => job.id) });
