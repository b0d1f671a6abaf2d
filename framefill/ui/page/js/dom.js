// Small helpers for the document. Text only ever enters it as text.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Writing the same text again would lose the user's selection, and make a screen reader repeat it. */
export function write(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

export function setValue(input, value) {
  if (input.value !== value) input.value = value;
}

/** Keep a copy of a template in `list` for each item. Copies last as long as their `id`, so focus does too. */
export function syncList(list, items, template, fill) {
  const old = new Map([...list.children].map((node) => [node.dataset.id, node]));
  const ids = items.map((item, index) => String(item.id ?? index));
  const wanted = new Set(ids);
  for (const [id, node] of old) if (!wanted.has(id)) node.remove();
  items.forEach((item, index) => {
    const node = old.get(ids[index]) ?? copyOf(template, ids[index]);
    if (list.children[index] !== node) list.insertBefore(node, list.children[index] ?? null);
    fill(node.parts, item, node, index);
  });
}

function copyOf(template, id) {
  const node = $(template).content.firstElementChild.cloneNode(true);
  node.dataset.id = id;
  node.parts = Object.fromEntries([...node.querySelectorAll("[data-part]")].map((part) => [part.dataset.part, part]));
  return node;
}

/** Each remark has a `text`, a `level` (note, warning or error), and perhaps an `action` with its `label`. */
export function showRemarks(list, remarks) {
  syncList(list, remarks, "remark-template", (parts, { text, level, label, action }, node) => {
    node.className = level;
    write(parts.text, text);
    write(parts.remedy, label ?? "");
    Object.assign(parts.remedy, { hidden: !label, disabled: !action, onclick: action });
  });
}

export function showPicture(image, source) {
  if (image.getAttribute("src") === source) return;
  image.classList.remove("loaded");
  image.onload = () => image.classList.add("loaded");
  image.src = source;
}

let toastTimer;

export function toast(text) {
  $("toast").textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($("toast").textContent = ""), 6000);
}
