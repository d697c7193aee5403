// Drawing a room's zones, stage, ignored areas and floor. Every change is saved at once.

import { call, find, refresh, say, shortcuts, Refusal } from "./page.js";
import { nudged, picker, pointOf } from "./picker.js";

const SNAP = 0.015; // A corner this near to the picture's edge, as a share of it, goes onto the edge.

const svg = find("#plan");
const { width, height } = svg.viewBox.baseVal;
const form = find("#draw");
const kind = () => form.elements.kind.value;

let profile = JSON.parse(svg.dataset.profile);
let saving = Promise.resolve();
let draft = null;
let moving = false; // A corner is being moved, and must not be drawn anew.

const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);
const snapped = (point) => point.map((value) => (value < SNAP ? 0 : value > 1 - SNAP ? 1 : value));

function shapes() {
  const { zones, stage, ignore, floor } = profile;
  return [
    ...Object.entries(zones).map(([name, corners]) => ({ kind: "zone", name, corners })),
    ...(stage ? [{ kind: "stage", name: "Stage", corners: stage }] : []),
    ...ignore.map((corners, index) => ({ kind: "ignore", name: `Ignored ${index + 1}`, corners })),
    ...(floor ? [{ kind: "floor", name: `Floor, ${floor.width} × ${floor.depth} m`, ...floor }] : []),
  ];
}

function remove(from, { kind, name, corners }) {
  if (kind === "zone") delete from.zones[name];
  else if (kind === "ignore") from.ignore = from.ignore.filter((other) => !same(other, corners));
  else from[kind] = null;
}

function put(into, { kind, name, corners, width, depth }) {
  if (kind === "zone" && Object.hasOwn(into.zones, name)) throw new Refusal(`There is already a zone called ${name}.`);
  if (kind === "zone") into.zones = { ...into.zones, [name]: corners };
  else if (kind === "ignore") into.ignore.push(corners);
  else into[kind] = kind === "floor" ? { corners, width, depth } : corners;
}

/** Put one shape in place of another in the room as it is now, whatever was drawn elsewhere meanwhile. */
async function exchange(old, fresh, tries = 3) {
  const response = await call("GET", svg.dataset.url);
  const latest = await response.json();
  profile = structuredClone(latest);
  if (old) remove(latest, old);
  if (fresh) put(latest, fresh);
  const address = `${svg.dataset.url}&${new URLSearchParams({ setup: svg.dataset.setup })}`;
  try {
    await call("PUT", address, latest, { "If-Match": response.headers.get("ETag") });
  } catch (error) {
    if (error.status === 409 && tries > 1) return exchange(old, fresh, tries - 1);
    throw error;
  }
  profile = latest;
}

/** Saves run one after another. The result says whether this one was accepted. */
function save(old, fresh) {
  const shape = structuredClone(fresh);
  saving = saving.then(async () => {
    try {
      await exchange(old, shape);
      shape ? say("Saved.") : say(`Removed ${old.name}.`, "good", () => save(null, old));
      refresh();
      return true;
    } catch (error) {
      say(error.message, "bad");
      return false;
    } finally {
      if (!moving) render();
    }
  });
  return saving;
}

function add(parent, tag, attributes) {
  const element = parent.appendChild(document.createElementNS(svg.namespaceURI, tag));
  for (const name in attributes) element.setAttribute(name, attributes[name]);
  return element;
}

function draw(shape, pixel) {
  const { kind, name } = shape;
  const corners = structuredClone(shape.corners);
  const group = add(find("#shapes"), "g", { class: kind });
  const outline = add(group, "polygon", { class: name ? "shape" : "shape draft" });
  const tag = add(group, "text", { class: "tag", "font-size": 13 * pixel });
  tag.textContent = name;
  const handles = corners.map((_, index) => {
    const label = `${name ?? "New shape"}, corner ${index + 1}`;
    const handle = add(group, "circle", { class: "corner", r: 5.5 * pixel, role: "button", "aria-label": label });
    if (!draft) makeMovable(handle, () => corners[index], (point) => place((corners[index] = point)), moved);
    return handle;
  });

  function moved() {
    moving = false;
    if (!same(corners, shape.corners)) save(shape, (shape = { ...shape, corners: structuredClone(corners) }));
  }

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

function makeMovable(handle, where, move, moved) {
  handle.tabIndex = 0;
  handle.onpointerdown = (event) => {
    moving = true;
    handle.setPointerCapture(event.pointerId);
  };
  handle.onpointermove = (event) => handle.hasPointerCapture(event.pointerId) && move(snapped(pointOf(svg, event)));
  handle.onlostpointercapture = moved;
  handle.onkeyup = (event) => nudged(where(), event) && moved();
  handle.onkeydown = (event) => {
    const point = nudged(where(), event);
    if (!point) return;
    event.preventDefault();
    moving = true;
    move(point);
  };
}

function listItem(shape) {
  const item = find("#shape-item").content.cloneNode(true);
  const [label, rename, drop] = item.firstElementChild.children;
  label.classList.add(shape.kind);
  label.textContent = shape.name;
  Object.assign(rename, { ariaLabel: `Rename ${shape.name}`, hidden: shape.kind !== "zone", onclick: () => askName(shape) });
  drop.ariaLabel = `Remove ${shape.name}`;
  drop.onclick = () => {
    save(shape, null);
    find("#start").focus({ preventScroll: true });
  };
  return item;
}

function askName(shape) {
  const dialog = find("#renaming");
  const field = dialog.querySelector("input");
  field.value = shape.name;
  dialog.onsubmit = async (event) => {
    event.preventDefault();
    if (await save(shape, { ...shape, name: field.value.trim() })) dialog.close();
  };
  dialog.showModal();
  field.select();
}

function render() {
  const focused = document.activeElement.closest("#shapes *")?.ariaLabel;
  find("#shapes").replaceChildren();
  const pixel = 1 / svg.getScreenCTM().a;
  for (const shape of shapes()) draw(shape, pixel);
  if (draft) draw({ kind: kind(), corners: draft }, pixel);
  find("#shape-list").replaceChildren(...shapes().map(listItem));
  find("#no-shapes").hidden = shapes().length > 0;
  find("#drawing").hidden = !draft;
  find("#finish").disabled = !draft || draft.length < (kind() === "floor" ? 4 : 3);
  for (const control of form.elements) {
    control.disabled = Boolean((draft && !control.matches("input")) || control.closest("[hidden]"));
  }
  if (focused) [...svg.querySelectorAll(".corner")].find(({ ariaLabel }) => ariaLabel === focused)?.focus();
}

const pick = picker(svg, (point) => {
  if (kind() === "floor" && draft.length === 4) return;
  draft.push(snapped(point));
  kind() === "floor" && draft.length === 4 ? finish() : render();
});

function setDraft(corners) {
  draft = corners;
  pick(Boolean(draft));
  render();
  if (!draft) find("#start").focus({ preventScroll: true });
}

/** The drawing stays until it is accepted, so that a name or a side can be put right. */
let finishing = false;
async function finish() {
  if (finishing || !draft || draft.length < (kind() === "floor" ? 4 : 3)) return;
  render();
  if (!form.reportValidity()) return;
  const { zone, across, deep } = form.elements;
  const sides = { width: across.valueAsNumber, depth: deep.valueAsNumber };
  finishing = true;
  if (await save(null, { kind: kind(), name: zone.value.trim(), corners: draft, ...sides })) {
    zone.value = "";
    setDraft(null);
  }
  finishing = false;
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
  if (draft) return finish();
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
addEventListener("resize", () => moving || render());
showKind();
