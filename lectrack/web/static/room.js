// Drawing a room's zones, stage, ignored areas and floor. Every change is saved at once.

import { find, refresh, request, say, shortcuts } from "./page.js";
import { nudged, picker, pointOf } from "./picker.js";

const svg = find("#plan");
const { width, height } = svg.viewBox.baseVal;
const form = find("#draw");
const kind = () => form.elements.kind.value;

let profile = JSON.parse(svg.dataset.profile);
let saved = structuredClone(profile);
let saving = Promise.resolve();
let draft = null;

function shapes() {
  const { zones, stage, ignore, floor } = profile;
  return [
    ...Object.entries(zones).map(([name, corners]) => ({
      kind: "zone", name, corners, remove: () => delete profile.zones[name],
    })),
    ...(stage ? [{ kind: "stage", name: "Stage", corners: stage, remove: () => (profile.stage = null) }] : []),
    ...ignore.map((corners, index) => ({
      kind: "ignore", name: `Ignored ${index + 1}`, corners, remove: () => profile.ignore.splice(index, 1),
    })),
    ...(floor ? [{
      kind: "floor", name: `Floor, ${floor.width} × ${floor.depth} m`, corners: floor.corners,
      remove: () => (profile.floor = null),
    }] : []),
  ];
}

/** Saves run one after another, so that the last change is the one that stays. */
function save() {
  const sent = structuredClone(profile);
  saving = saving.then(async () => {
    try {
      await request("PUT", svg.dataset.url, sent);
      saved = sent;
      say("Saved.");
      refresh();
    } catch (error) {
      say(error.message, "bad");
      profile = structuredClone(saved);
      render();
    }
  });
}

function add(parent, tag, attributes) {
  const element = parent.appendChild(document.createElementNS(svg.namespaceURI, tag));
  for (const name in attributes) element.setAttribute(name, attributes[name]);
  return element;
}

function draw({ kind, name, corners }, pixel) {
  const group = add(find("#shapes"), "g", { class: kind });
  const outline = add(group, "polygon", { class: name ? "shape" : "shape draft" });
  const tag = add(group, "text", { class: "tag", "font-size": 13 * pixel });
  tag.textContent = name;
  const handles = corners.map((_, index) => {
    const label = `${name ?? "New shape"}, corner ${index + 1}`;
    const handle = add(group, "circle", { class: "corner", r: 5.5 * pixel, role: "button", "aria-label": label });
    if (!draft) makeMovable(handle, () => corners[index], (point) => place((corners[index] = point)));
    return handle;
  });

  function place() {
    const points = corners.map(([x, y]) => [x * width, y * height]);
    outline.setAttribute("points", points.join(" "));
    points.forEach(([x, y], index) => {
      handles[index].setAttribute("cx", x);
      handles[index].setAttribute("cy", y);
    });
    // Zones often lie within the floor and the stage, so those are named on their first side.
    const around = kind === "floor" || kind === "stage" ? points.slice(0, 2) : points;
    const mean = (axis) => around.reduce((sum, point) => sum + point[axis] / around.length, 0);
    tag.setAttribute("x", mean(0));
    tag.setAttribute("y", mean(1));
  }
  place();
}

function makeMovable(handle, where, move) {
  handle.tabIndex = 0;
  handle.onpointerdown = (event) => handle.setPointerCapture(event.pointerId);
  handle.onpointermove = (event) => handle.hasPointerCapture(event.pointerId) && move(pointOf(svg, event));
  handle.onlostpointercapture = save;
  handle.onkeyup = (event) => nudged(where(), event) && save();
  handle.onkeydown = (event) => {
    const point = nudged(where(), event);
    if (!point) return;
    event.preventDefault();
    move(point);
  };
}

function listItem(shape) {
  const item = find("#shape-item").content.cloneNode(true);
  item.querySelector(".key").classList.add(shape.kind);
  item.querySelector(".key").textContent = shape.name;
  item.querySelector("button").ariaLabel = `Remove ${shape.name}`;
  item.querySelector("button").onclick = () => {
    shape.remove();
    render();
    save();
    find("#start").focus();
  };
  return item;
}

function render() {
  find("#shapes").replaceChildren();
  const pixel = 1 / svg.getScreenCTM().a;
  for (const shape of shapes()) draw(shape, pixel);
  if (draft) draw({ kind: kind(), corners: draft }, pixel);
  find("#shape-list").replaceChildren(...shapes().map(listItem));
  find("#no-shapes").hidden = shapes().length > 0;
  find("#drawing").hidden = !draft;
  find("#finish").disabled = !draft || draft.length < (kind() === "floor" ? 4 : 3);
  for (const control of form.elements) control.disabled = Boolean(draft || control.closest("[hidden]"));
}

const pick = picker(svg, (point) => {
  draft.push(point);
  kind() === "floor" && draft.length === 4 ? finish() : render();
});

function setDraft(corners) {
  draft = corners;
  pick(Boolean(draft));
  render();
  if (!draft) find("#start").focus({ preventScroll: true });
}

function finish() {
  if (!draft || draft.length < (kind() === "floor" ? 4 : 3)) return;
  const { zone, across, deep } = form.elements;
  if (kind() === "zone") profile.zones = { ...profile.zones, [zone.value.trim()]: draft };
  if (kind() === "stage") profile.stage = draft;
  if (kind() === "ignore") profile.ignore.push(draft);
  if (kind() === "floor") profile.floor = { corners: draft, width: across.valueAsNumber, depth: deep.valueAsNumber };
  zone.value = "";
  setDraft(null);
  save();
}

function undo() {
  draft?.pop();
  render();
}

function showKind() {
  for (const part of form.querySelectorAll("[data-kind]")) part.hidden = part.dataset.kind !== kind();
  render();
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const name = form.elements.zone.value.trim();
  if (kind() === "zone" && Object.hasOwn(profile.zones, name)) return say(`There is already a zone called ${name}.`, "bad");
  setDraft([]);
});
form.elements.kind.addEventListener("change", showKind);
find("#finish").addEventListener("click", finish);
find("#undo").addEventListener("click", undo);
find("#cancel").addEventListener("click", () => setDraft(null));
find("#show-heat").addEventListener("click", ({ currentTarget }) => {
  const on = currentTarget.ariaPressed !== "true";
  currentTarget.ariaPressed = String(on);
  find("#all-heat").setAttribute("visibility", on ? "visible" : "hidden");
});
shortcuts({ f: finish, Backspace: undo, Escape: () => draft && setDraft(null) });
addEventListener("resize", render);
showKind();
