// The list of events beside the video: each seeks, and the one that is playing is marked.

import { find } from "./page.js";
import { now, seek } from "./player.js";

const events = [...document.querySelectorAll("#events button")];
let current;

function mark(time) {
  const playing = events.findLast(({ dataset }) => dataset.start <= time + 0.002);
  if (playing === current) return;
  current?.removeAttribute("aria-current");
  current = playing;
  current?.setAttribute("aria-current", "true");
  const list = find("#events");
  if (!current || list.matches(":hover")) return;
  list.scrollTop = current.parentElement.offsetTop - list.clientHeight / 3;
}

for (const event of events) {
  event.addEventListener("click", () => {
    seek(Number(event.dataset.start));
    find("#picture").scrollIntoView({ block: "nearest" });
  });
}
addEventListener("time", ({ detail }) => mark(detail));
mark(now());
