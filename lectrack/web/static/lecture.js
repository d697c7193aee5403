// A lecture's page: its events, each of which seeks; its link; and the videos made from it.

import { find, request, say, wait } from "./page.js";
import { moment, now, seek } from "./player.js";

const POLL_MS = 1000;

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

find("#copy-link").addEventListener("click", async () => {
  const link = location.origin + location.pathname + location.search + moment();
  // There is no clipboard over plain HTTP from another machine.
  const copied = await navigator.clipboard?.writeText(link).then(() => true, () => false);
  copied ? say("The link to this moment is copied.") : prompt("Copy this link", link);
});

for (const link of document.querySelectorAll("[data-render]")) {
  let notice;
  link.addEventListener("click", async (event) => {
    event.preventDefault();
    link.closest(".menu").open = false;
    if (notice?.isConnected) return;
    notice = find("#rendering").content.firstElementChild.cloneNode(true);
    notice.querySelector("b").textContent = link.textContent.toLowerCase();
    find("#rendering").after(notice);
    const address = location.origin + link.pathname + link.search;
    try {
      for (let made; !(made = await request("POST", address)).ready; await wait(POLL_MS)) {
        notice.querySelector("progress").value = made.progress;
      }
      Object.assign(document.createElement("a"), { href: address, download: "" }).click();
    } finally {
      notice.remove();
    }
  });
}
