// Stepping through the stretches worth a look, and saying what is true of each.

import { Refusal, find, refresh, request, say, shortcuts } from "./page.js";
import { picker } from "./picker.js";
import { clock, duration, frameTime, now, pause, play, seek } from "./player.js";

const NEAR_SECONDS = 3; // A clip begins a little before its stretch, and may stop a little after.
const CLIP_SECONDS = 8;

const { url, run, presenter } = find("#player").dataset;
const [from, to] = [find("#from"), find("#to")];
const checks = [...document.querySelectorAll("#checks button")];
let current = -1;

const near = ({ start, end }) => start - NEAR_SECONDS <= now() && now() - NEAR_SECONDS <= end;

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
  find("#checks").scrollTop = check.parentElement.offsetTop - check.parentElement.offsetHeight;
  setRange(check.dataset);
  if (playing) play(range().start, range().end);
}

/** The range, unless the user is looking at some other part of the lecture. */
function rangeOnShow() {
  const { start, end } = range();
  if (Number.isNaN(start + end)) throw new Refusal("Write times as 1:23.5.");
  if (!near(range())) throw new Refusal("The picture is outside From and To. Replay the stretch, or change them.");
  return { start, end };
}

async function send(path, body, message) {
  await request("POST", `${url}/${path}?presenter=${presenter}`, body);
  say(message);
  await refresh();
}

async function confirm() {
  await send("confirmations", { ...rangeOnShow(), run }, "Confirmed, and kept as truth.");
  choose(current + 1);
}

const picture = find("#picture");
const pick = picker(picture, ([x, y]) => {
  const { width, height } = picture.viewBox.baseVal;
  setPicking(false);
  const sighting = { time: frameTime(), x: x * width, y: y * height, replace: find("#replace").checked };
  return send("sightings", sighting, "Saved. The lecture is being tracked again.");
});

function setPicking(on = find("#point").ariaPressed !== "true") {
  if (on) pause();
  find("#point").ariaPressed = String(on);
  find("#pointing").hidden = find("#instead").hidden = !on;
  pick(on);
}

const actions = {
  c: confirm,
  t: () => setPicking(),
  a: async () => send("absences", rangeOnShow(), "Marked absent. The lecture is being tracked again."),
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

// Start where the user was, as after a new result, or else at the first stretch not yet done.
setRange({ start: now(), end: Math.min(now() + CLIP_SECONDS, duration) });
if (location.hash) {
  choose(checks.findIndex(({ dataset }) => near(dataset)), false);
} else {
  choose(Math.max(checks.findIndex((check) => !check.querySelector(".badge")), 0), false);
  seek(Number(checks[current]?.dataset.first ?? 0));
}
