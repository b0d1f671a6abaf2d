// What the result will be, and sending it to the queue.

import { formOf } from "./choices.js";
import { $, showRemarks, write } from "./dom.js";
import { count, length, rate, remarksFrom } from "./format.js";
import { markProblem, showProblem } from "./plan.js";
import { showJob } from "./queue.js";
import { act, isReadable, onChange, planOf, selected, store } from "./store.js";

/** All go in one request, so that the server has them whatever becomes of this page. */
async function convert(videos) {
  const requests = videos.map((video) => ({ video: video.id, form: formOf(video) }));
  showJob((await act("convert", { requests }))[0]);
}

function remarksOn({ error, field, warnings = [] }) {
  if (field) return [{ level: "error", text: "A setting cannot be used.", label: "Go to it", action: () => showProblem().focus() }];
  return remarksFrom(error ? { error: [error] } : { warning: warnings });
}

onChange(() => {
  const { videos } = store;
  const plan = isReadable(selected()) ? planOf(selected()) : {};
  $("go").classList.toggle("pending", Boolean(plan.isPending));
  $("outcome").hidden = !isReadable(selected()) || Boolean(plan.error);
  write($("outcome-name"), plan.name ?? "Checking…");
  write($("outcome-facts"), plan.name ? `${rate(plan.rate)} · ${length(plan.duration)}` : "");
  write($("command"), plan.command ?? "");
  markProblem();
  showRemarks($("remarks"), remarksOn(plan));
  const notes = plan.notes ?? [];
  $("notes").hidden = !notes.length;
  write($("notes-summary"), `${count(notes.length, "note")} on the result`);
  showRemarks($("notes-list"), remarksFrom({ note: notes }));
  $("convert").disabled = !plan.name;
  $("convert-all").hidden = videos.length < 2;
  $("convert-all").disabled = Boolean(plan.error);
  write($("convert-all"), `Convert all ${videos.length}`);
});

$("convert").onclick = () => convert([selected()]);
$("convert-all").onclick = () => convert(store.videos);
