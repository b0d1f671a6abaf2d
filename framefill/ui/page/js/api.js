// Talking to the server. Addresses are relative, so each carries the page's token.

export class Offline extends Error {}

async function post(name, body, signal) {
  const response = await fetch(`api/${name}`, { method: "POST", body, signal }).catch((error) => {
    throw signal?.aborted ? error : new Offline("framefill is not running");
  });
  if (response.status === 403) throw new Offline("framefill was restarted, and has a new address");
  if (response.ok) return response;
  const { error, field } = await response.json();
  throw Object.assign(new Error(error), { field });
}

export async function call(name, values = {}, signal) {
  return (await post(name, JSON.stringify(values), signal)).json();
}

/** Yield the objects of a reply as they come. Aborting ends the server's work too. */
export async function* stream(name, values, signal) {
  const response = await post(name, JSON.stringify(values), signal);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let read; !(read = await reader.read()).done; ) {
    const lines = (rest + read.value).split("\n");
    rest = lines.pop();
    for (const line of lines.map((text) => JSON.parse(text))) {
      signal.throwIfAborted();
      if (line.error) throw new Error(line.error);
      yield line;
    }
  }
}

export async function upload(file, signal) {
  const query = new URLSearchParams({ name: file.name, modified: file.lastModified });
  return (await post(`drop?${query}`, file, signal)).json();
}

export const posterOf = ({ path, version }) => `api/poster?${new URLSearchParams({ path: JSON.stringify(path), version })}`;

/** Work of which only the newest matters. A new `key` aborts the old work, and a null one starts none. */
export function latest() {
  let current = null;
  let controller;
  return (key, work, fail = () => {}) => {
    if (key === current) return;
    controller?.abort();
    const { signal } = (controller = new AbortController());
    current = key;
    if (key !== null) work(signal).catch((error) => signal.aborted || fail(error));
  };
}

/** A short wait, so that typing or dragging starts no work on the way. */
export async function settle(signal) {
  await new Promise((resolve) => setTimeout(resolve, 120));
  signal.throwIfAborted();
}
