// What a press of the pointer means: a drag, a click, or only the second half of a double click.

const SLACK_PIXELS = 3; // A hand moves about this much during a click.

/** Report how far the pointer has moved since the press, in shares of the width and height of `area`. */
export function drag(press, area, move) {
  if (press.button !== 0) return;
  press.stopPropagation();
  const target = press.currentTarget;
  const moved = { across: false, down: false };
  target.setPointerCapture(press.pointerId);
  target.onpointermove = (event) => {
    const [across, down] = [event.clientX - press.clientX, event.clientY - press.clientY];
    moved.across ||= Math.abs(across) >= SLACK_PIXELS;
    moved.down ||= Math.abs(down) >= SLACK_PIXELS;
    if (moved.across || moved.down) move((moved.across * across) / area.clientWidth, (moved.down * down) / area.clientHeight);
  };
  target.onlostpointercapture = () => (target.onpointermove = null);
}

/** Where an event is, in the same shares. */
export function placeIn(area, { clientX, clientY }) {
  const box = area.getBoundingClientRect();
  return [(clientX - box.left) / box.width, (clientY - box.top) / box.height];
}

let hasPressedButton = false;

// A button often gives way to something else, which the second click would then hit.
function ignoreSecondClick(event) {
  if (event.detail === 1) hasPressedButton = Boolean(event.target.closest("button:not([data-repeats])"));
  if (event.detail < 2 || !hasPressedButton) return;
  event.preventDefault();
  event.stopPropagation();
}

for (const type of ["click", "dblclick"]) addEventListener(type, ignoreSecondClick, { capture: true });
