// The video, with the teacher's box drawn over the frame that is on show, and its timeline.

import { find, request, shortcuts, wait } from "./page.js";

const WINDOW_SECONDS = 30; // Boxes are fetched this much at a time.
const ROUNDING_SECONDS = 0.002; // Containers and the API round times to the millisecond.
const NUDGE_SECONDS = 0.001; // Seeks aim this late, or rounding may land on the frame before.
const POLL_MS = 1000;
const PATIENCE_MS = 300; // A box that is not replaced within this time is taken away.

const root = find("#player");
const video = root.querySelector("video");
const slider = find("#seek");
const { url, uncertain, presenter } = root.dataset;
const labels = JSON.parse(root.dataset.labels);
export const duration = Number(slider.max);

const windows = new Map();
let loaded = false;
let wanted = 0; // The time asked for, while the video is not there to say.
let shown = 0; // The time of the frame on show.
let resting = false; // Paused where a seek ended. Browsers do not always report that frame.
let stopAt = Infinity;
let staleTimer = null;

export const now = () => (loaded ? video.currentTime : wanted);
export const frameTime = () => shown;
export const pause = () => video.pause();

export function clock(seconds, decimals = 0) {
  const time = new Date(Math.round(seconds * 1000)).toISOString();
  const text = time.slice(11, decimals ? 20 + decimals : 19);
  return text.replace(/^0(0:0?)?/, "");
}

export function seek(seconds) {
  wanted = Math.min(Math.max(seconds, 0), duration);
  stopAt = Infinity;
  if (loaded) video.currentTime = wanted + NUDGE_SECONDS;
  showTime();
}

export function play(start, end) {
  seek(start);
  stopAt = end;
  toggle(true);
}

function toggle(on = video.paused) {
  // play() is refused when a pause overtakes it, or when there is no video yet.
  on ? video.play().catch(() => {}) : video.pause();
}

/** The samples from the frame on show at a window's start up to its end. */
function samples(index) {
  if (!windows.has(index)) {
    const start = index * WINDOW_SECONDS;
    const range = request("GET", `${url}/trajectory?start=${start}&end=${start + WINDOW_SECONDS}`);
    const first = request("GET", `${url}/trajectory?start=${start}&end=${start + 1}&every=1`);
    const loaded = Promise.all([first, range]).then(([a, b]) => [...a.rows, ...b.rows]);
    windows.set(index, loaded);
    loaded.catch(() => setTimeout(() => windows.delete(index), POLL_MS));
  }
  return windows.get(index);
}

/** The box on show belongs to another moment, and is taken away unless the right one comes soon. */
function expectBox() {
  staleTimer ??= setTimeout(() => clearBox("Loading"), PATIENCE_MS);
}

function clearBox(reason) {
  for (const box of root.querySelectorAll(".box[data-presenter]")) box.setAttribute("visibility", "hidden");
  find("#status").className = "status key absent";
  find("#status").textContent = reason;
}

let retryTimer;
async function drawBox(time) {
  shown = time;
  expectBox();
  const index = Math.floor((time + ROUNDING_SECONDS) / WINDOW_SECONDS);
  if (!video.paused && (index + 1) * WINDOW_SECONDS < duration) samples(index + 1);
  const rows = await samples(index).catch((error) => {
    clearBox(error.message);
    clearTimeout(retryTimer);
    retryTimer = setTimeout(() => drawBox(shown), 2 * POLL_MS);
    return [];
  });
  const rowOf = (number) =>
    rows.findLast((row) => row.time <= time + ROUNDING_SECONDS && (row.presenter ?? 1) === Number(number));
  const sample = rowOf(presenter);
  if (time !== shown || !sample || video.seeking) return;
  clearTimeout(staleTimer);
  staleTimer = null;
  for (const box of root.querySelectorAll(".box[data-presenter]")) {
    const { frame, score, x, y, w, h } = rowOf(box.dataset.presenter);
    box.setAttribute("visibility", x === null ? "hidden" : "visible");
    box.classList.toggle("doubt", score < uncertain);
    box.dataset.frame = frame;
    const sides = { x, y, width: w, height: h };
    if (x !== null) for (const name in sides) box.setAttribute(name, sides[name]);
  }
  const visible = sample.x !== null;
  const status = find("#status");
  status.className = `status key ${sample.state}`;
  status.textContent = visible ? `In view · ${Math.round(sample.score * 100)}%` : labels[sample.state];
}

function showTime() {
  slider.value = now();
  slider.ariaValueText = find("#clock").textContent = clock(now());
  find("#playhead").style.left = `${(100 * now()) / duration}%`;
  root.dispatchEvent(new CustomEvent("time", { detail: now(), bubbles: true }));
}

function onFrame(_, { mediaTime }) {
  video.requestVideoFrameCallback(onFrame);
  if (!resting) drawBox(mediaTime);
  showTime();
  if (mediaTime >= stopAt) {
    stopAt = Infinity;
    video.pause();
  }
}

async function step(frames) {
  video.pause();
  const index = Math.floor(shown / WINDOW_SECONDS);
  const near = [index - 1, index, index + 1].filter((i) => i >= 0 && i * WINDOW_SECONDS < duration);
  const rows = (await Promise.all(near.map(samples))).flat();
  const here = rows.findLast((row) => row.time <= now() + ROUNDING_SECONDS);
  const next = rows.find((row) => row.frame === here.frame + frames);
  if (next) seek(next.time);
}

/** Wait until there is something that the browser can play, which may be a copy made now. */
async function load(force = false) {
  const cover = find("#cover");
  try {
    let playback = await request("POST", `${url}/playback?force=${force}`);
    while (!playback.ready) {
      cover.hidden = false;
      cover.querySelector("progress").value = playback.progress;
      await wait(POLL_MS);
      playback = await request("POST", `${url}/playback?force=${force}`);
    }
    cover.hidden = true;
    video.onerror = () => recover(playback.copy);
    video.src = `${url}/video?copy=${playback.copy}`;
    loadStills();
  } catch (error) {
    if (error.status === 403) return fail("Your role shows the track, but not the video.");
    if (error.status !== 0) return fail(error.message);
    clearBox(error.message);
    setTimeout(load, 2 * POLL_MS, force);
  }
}

/** A video stops when the network is cut, or when this browser cannot decode it. */
async function recover(copy) {
  wanted = now();
  const reached = await fetch(`${location.origin}/health`).then(() => true, () => false);
  if (!reached || video.error.code === MediaError.MEDIA_ERR_NETWORK) return wait(POLL_MS).then(() => load());
  return copy ? fail("This browser cannot play the video.") : load(true);
}

/** One at a time and only those in sight, so that they never hold up the video. */
function loadStills() {
  let queue = Promise.resolve();
  const observer = new IntersectionObserver((entries) => {
    for (const { target, isIntersecting } of entries) {
      target.toggleAttribute("data-wanted", isIntersecting);
      queue = queue.then(() => {
        if (target.src || !target.hasAttribute("data-wanted")) return;
        target.src = target.dataset.src;
        return target.decode().catch(() => {});
      });
    }
  }, { rootMargin: "600px" });
  for (const image of document.querySelectorAll("img[data-src]")) observer.observe(image);
}

function fail(message) {
  find("#cover").hidden = false;
  find("#cover").textContent = message;
}

export const moment = () => `#t=${Math.max(now() - NUDGE_SECONDS, 0).toFixed(3)}`;
const remember = () => history.replaceState(null, "", moment());
const recall = (address) => seek(Number(address.match(/#t=(\d+(\.\d+)?)$/)?.[1] ?? now()));
const enlarge = () => (document.fullscreenElement ? document.exitFullscreen() : root.requestFullscreen());

video.addEventListener("emptied", () => (loaded = false));
video.addEventListener("loadedmetadata", () => {
  loaded = true;
  seek(wanted);
});
video.addEventListener("play", () => root.classList.add("playing"));
video.addEventListener("pause", () => root.classList.remove("playing"));
video.addEventListener("volumechange", () => root.classList.toggle("silent", video.muted));
video.addEventListener("pause", remember);
video.addEventListener("play", () => (resting = false));
video.addEventListener("seeking", expectBox);
video.addEventListener("seeked", () => {
  resting = video.paused;
  drawBox(Math.max(video.currentTime - NUDGE_SECONDS, 0));
  remember();
});
video.requestVideoFrameCallback(onFrame);
slider.addEventListener("input", () => seek(slider.valueAsNumber));
addEventListener("hashchange", ({ newURL }) => recall(newURL));

const controls = {
  " ": () => toggle(),
  ",": () => step(-1),
  ".": () => step(1),
  m: () => (video.muted = !video.muted),
  f: enlarge,
  ArrowLeft: (event) => seek(now() - (event.shiftKey ? 60 : 5)),
  ArrowRight: (event) => seek(now() + (event.shiftKey ? 60 : 5)),
};
shortcuts(controls);
for (const button of root.querySelectorAll("[data-key]")) {
  button.addEventListener("click", controls[button.dataset.key]);
}
find("#speed").addEventListener("change", ({ target }) => (video.playbackRate = target.value));
find("#picture").addEventListener("click", () => root.querySelector(".picking") || toggle());

recall(location.href);
load();
samples(Math.floor(wanted / WINDOW_SECONDS)).catch(() => {});
