// Between times and places on the timeline, which shows the whole video or the part that is zoomed to.

import { choicesOf } from "./choices.js";
import { clamp } from "./format.js";

export function scaleOf(video) {
  const [from, to] = choicesOf(video).zoom ?? [0, video.duration];
  const shareOf = (time) => (time - from) / (to - from);
  const onFrame = (time) => clamp(Math.round(time * video.rate) / video.rate, 0, video.duration);
  return {
    from,
    to,
    shareOf,
    onFrame,
    timeAt: (share) => onFrame(from + clamp(share, 0, 1) * (to - from)),

    /** Put a node at a time, or hide it if that is out of view. */
    place(node, time) {
      node.style.left = `${shareOf(time) * 100}%`;
      node.hidden = Math.abs(shareOf(time) - 0.5) > 0.501;
    },

    /** Where a key moves a time: by a frame, or with Shift by a twentieth of the view. Other keys give NaN. */
    stepped(time, { key, shiftKey }) {
      const step = Math.max(shiftKey ? (to - from) / 20 : 0, 1 / video.rate);
      return onFrame(clamp({ ArrowLeft: time - step, ArrowRight: time + step, Home: from, End: to }[key], 0, video.duration));
    },
  };
}
