// Stepping through the stretches worth a look, and saying what is true of each.

import { find, refresh, request, say, shortcuts } from "./page.js";
import { picker } from "./picker.js";
import { clock, duration, frameTime, pause, play, seek } from "./player.js";

const { url, run } = find("#player").dataset;
const [from, to] = [find("#from"), find("#to")];
const checks = [...document.querySelectorAll("#checks button")];
let current = -1;

function range() {
  const [start, end] = [from, to].map(({ value }) =>
    value.split(":").reduce((sum, part) => sum * 60 + Number(part.replace(",", ".")), 0),
  );
  return { start, end };
}

function setRange({ start, end }) {
  [from.value, to.value] = [clock(start, 3), clock(end, 3)];
  showRange();
}

function showRange() {
  const { start, end } = range();
  const { style } = find("#span");
  style.left = `${(100 * start) / duration}%`;
  style.width = `${(100 * Math.max(Math.min(end, duration) - start, 0)) / duration}%`;
}

function choose(index, playing = true) {
  if (!checks[index]) return;
  checks[current]?.removeAttribute("aria-current");
  current = index;
  const check = checks[index];
  check.setAttribute("aria-current", "true");
  find("#checks").scrollTop = check.offsetTop - check.offsetHeight;
  setRange(check.dataset);
  if (playing) play(range().start, range().end);
}

async function send(path, body, message) {
  if (Object.values(body).some(Number.isNaN)) throw new Error("Write times as 1:23.5.");
  await request("POST", `${url}/${path}`, body);
  say(message);
  await refresh();
}

async function confirm() {
  await send("confirmations", { ...range(), run }, "Confirmed, and kept as truth.");
  choose(current + 1);
}

const picture = find("#picture");
const pick = picker(picture, ([x, y]) => {
  const { width, height } = picture.viewBox.baseVal;
  setPicking(false);
  const sighting = { time: frameTime(), x: x * width, y: y * height };
  return send("sightings", sighting, "Saved. The lecture is being tracked again.");
});

function setPicking(on = find("#point").ariaPressed !== "true") {
  if (on) pause();
  find("#point").ariaPressed = String(on);
  find("#pointing").hidden = !on;
  pick(on);
}

const actions = {
  c: confirm,
  t: () => setPicking(),
  a: () => send("absences", range(), "Marked absent. The lecture is being tracked again."),
  n: () => choose(current + 1),
  p: () => choose(current - 1),
  r: () => play(range().start, range().end),
  i: () => setRange({ ...range(), start: frameTime() }),
  o: () => setRange({ ...range(), end: frameTime() }),
  w: () => checks[current] && setRange({ start: checks[current].dataset.first, end: checks[current].dataset.last }),
  Escape: () => setPicking(false),
};
shortcuts(actions);
for (const button of document.querySelectorAll("[data-action]")) {
  button.addEventListener("click", actions[button.dataset.action]);
}
for (const field of [from, to]) field.addEventListener("input", showRange);
checks.forEach((check, index) =>
  check.addEventListener("click", () => {
    choose(index);
    picture.scrollIntoView({ block: "nearest" });
  }),
);

setRange({ start: 0, end: duration });
choose(Math.max(checks.findIndex((check) => !check.querySelector(".badge")), 0), false);
if (!location.hash) seek(range().start);
