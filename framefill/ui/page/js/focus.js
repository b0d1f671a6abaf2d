// Where the keyboard's focus is, and where it goes when its element does.

const CONTROLS = "button, input, select, summary, [tabindex='0']";
let cameByPointer = false;

addEventListener("pointerdown", () => (cameByPointer = true), { capture: true });
addEventListener("keydown", ({ key }) => (cameByPointer &&= key !== "Tab" && key !== "Enter"), { capture: true });

/** Whether the focus is only left over from a click, so that the user does not mean the next key for it. */
export const isFocusIncidental = () => cameByPointer;

const isUsable = (node) => node.isConnected && !node.matches(":disabled") && !node.closest("[hidden], [inert]");

function takesFocus(node) {
  if (isUsable(node)) node.focus({ preventScroll: cameByPointer });
  return isUsable(node) && document.activeElement === node;
}

/** If the `change` takes the focused control away, focus the nearest one, and rather the next than the previous. */
export function keepingFocus(change) {
  const focused = document.activeElement;
  const controls = [...document.querySelectorAll(CONTROLS)];
  const ancestors = [];
  for (let node = focused.parentElement; node; node = node.parentElement) ancestors.push(node);
  change();
  if (!controls.includes(focused) || isUsable(focused)) return;
  const place = controls.indexOf(focused);
  const nearestFirst = [...controls.slice(place + 1), ...controls.slice(0, place).reverse()];
  ancestors.some((ancestor) => nearestFirst.some((node) => ancestor.contains(node) && takesFocus(node)));
}
