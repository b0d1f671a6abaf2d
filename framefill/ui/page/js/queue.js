// The jobs: waiting, running and ended.

import { enqueue } from "./convert.js";
import { $, showRemarks, syncList, toast, write } from "./dom.js";
import { bytes, count, remarksFrom, roughly } from "./format.js";
import { act, isUnfinished, onChange, store } from "./store.js";

const percent = (job) => `${Math.floor((job.progress ?? 0) * 100)}%`;
const states = new Map(); // as they last were, by job

function runningStatus(job) {
  if (job.isCancelling) return "Cancelling…";
  if (job.progress === null) return "Starting…";
  if (job.progress === 1) return "Finishing the file…";
  return job.secondsLeft === null ? percent(job) : `${percent(job)} · about ${roughly(job.secondsLeft)} left`;
}

function doneStatus({ report }) {
  const size = `${bytes(report.outputBytes ?? 0)}, from ${bytes(report.inputBytes ?? 0)}`;
  return `Done in ${roughly(report.seconds)} · ${size} · ${count(report.newFrames, "new frame")}`;
}

const STATUSES = {
  waiting: () => "Waiting its turn",
  running: runningStatus,
  done: doneStatus,
  failed: () => "Failed",
  cancelled: () => "Cancelled. Nothing was saved.",
  stopped: () => "Unfinished when framefill last stopped",
};

function fill(parts, job, node) {
  const isRunning = job.state === "running";
  node.dataset.state = job.state;
  write(parts.name, job.name);
  write(parts.status, STATUSES[job.state](job));
  write(parts.where, job.state === "done" ? `Saved in ${job.folder}` : "");
  write(parts.command, job.command);
  parts.details.hidden = !job.command;
  parts.dropped.hidden = !job.isDropped;
  parts.progress.hidden = !isRunning;
  parts.progress.value = job.progress ?? 0;
  const notes = job.report?.notes ?? (isRunning ? job.messages : []);
  showRemarks(parts.remarks, remarksFrom({ error: job.error ? [job.error] : [], warning: job.report?.warnings ?? [], note: notes }));

  const ask = (name) => () => act(name, { job: job.id });
  Object.assign(parts.cancel, { hidden: !isUnfinished(job), disabled: job.isCancelling, onclick: ask("cancel") });
  Object.assign(parts.reveal, { hidden: job.state !== "done", onclick: ask("reveal") });
  Object.assign(parts.dismiss, { hidden: isUnfinished(job), onclick: ask("dismiss") });
  parts.dismiss.ariaLabel = parts.dismiss.title = job.state === "stopped" ? "Give this job up" : "Remove from the queue";
  parts.retry.hidden = isUnfinished(job) || job.state === "done" || !job.command;
  parts.retry.onclick = () => enqueue("retry", [{ job: job.id }]);
  write(parts.retry, job.state === "stopped" ? "Resume" : "Try again");
}

/** The queue may be out of sight, or not be seen at all. */
function announce(job) {
  const hasEnded = ["done", "failed"].includes(job.state) && ["waiting", "running"].includes(states.get(job.id));
  if (hasEnded) toast(job.state === "done" ? `${job.name} is done.` : `${job.name} failed.`);
  states.set(job.id, job.state);
}

const finished = () => store.jobs.filter((job) => job.state === "done" || job.state === "cancelled");

onChange(() => {
  $("queue").hidden = !store.jobs.length;
  $("clear").hidden = !finished().length;
  syncList($("jobs"), store.jobs, "job-template", fill);
  store.jobs.forEach(announce);
  const running = store.jobs.find((job) => job.state === "running");
  document.title = running && !store.isOffline ? `${percent(running)} · framefill` : "framefill";
});

$("clear").onclick = () => Promise.all(finished().map((job) => act("dismiss", { job: job.id })));
