// Stepping through the stretches worth a look, and saying what is true of each.

import { Refusal, find, refresh, request, say, shortcuts, wait } from "./page.js";
import { picker } from "./picker.js";
import { clock, duration, frameTime, now, pause, play, seek } from "./player.js";

const NEAR_SECONDS = 3; // A clip begins a little before its stretch, and may stop a little after.
const CLIP_SECONDS = 8;
const GLANCE_MS = 1000;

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

// Confirming moves on to the next stretch, which a second press must not confirm unseen.
let confirming = false;
async function confirm() {
  const stretch = { ...rangeOnShow(), run };
  if (confirming) return;
  confirming = true;
  try {
    await send("confirmations", stretch, "Confirmed, and kept as truth.");
    choose(current + 1);
    await wait(GLANCE_MS);
  } finally {
    confirming = false;
  }
}

const picture = find("#picture");
let pointed = null; // The click whose person is being looked for, or asked about.

const pick = picker(picture, async ([x, y]) => {
  const { width, height } = picture.viewBox.baseVal;
  setPicking(false);
  const click = (pointed = { time: frameTime(), x: x * width, y: y * height });
  hint("Looking for the person there.");
  const found = await request("POST", `${url}/person`, click).finally(() => pointed === click && hint(""));
  if (pointed !== click) return;
  if (!find(".verdicts").dataset.asks) return pointOut(false);
  const side = width / 50;
  const { w = side, h = side, x: left = click.x - side / 2, y: top = click.y - side / 2 } = found;
  for (const [name, value] of Object.entries({ x: left, y: top, width: w, height: h })) {
    find("#candidate").setAttribute(name, value);
  }
  ask(true);
  find("#add").focus({ preventScroll: true });
});

function hint(text) {
  find("#pointing").textContent = text;
  find("#pointing").hidden = !text;
}

function ask(on) {
  find("#choice").hidden = !on;
  find("#answers").hidden = on;
  find("#candidate").setAttribute("visibility", on ? "visible" : "hidden");
}

async function pointOut(replace) {
  const sighting = { ...pointed, replace };
  setPicking(false);
  await send("sightings", sighting, "Saved. The lecture is being tracked again.");
  find(".verdicts").dataset.asks = "yes";
}

function setPicking(on = find("#point").ariaPressed !== "true") {
  if (on) pause();
  pointed = null;
  ask(false);
  find("#point").ariaPressed = String(on);
  hint(on ? "Click the teacher in the picture, or aim with the arrow keys and press Enter." : "");
  pick(on);
}

find("#add").addEventListener("click", () => pointOut(false));
find("#replace").addEventListener("click", () => pointOut(true));
addEventListener("time", () => pointed && Math.abs(now() - pointed.time) > 1 && setPicking(false));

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
