// What every page has: requests to the API, messages, and parts that keep themselves up to date.

const REFRESH_MS = 2000;
const IDLE_REFRESH_MS = 15000;
const TOAST_MS = 7000;
const UNDO_MS = 20000;
const REPEATING = ["ArrowLeft", "ArrowRight", ",", "."]; // Any other key acts once, however long it is held.

export const find = (selector) => document.querySelector(selector);
export const wait = (ms) => new Promise((resume) => setTimeout(resume, ms));

/** Something to tell the user, and no fault in a script. Its status is 0 if no answer came. */
export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** Call the API. A refusal is thrown, and shown to the user unless the caller catches it. */
export async function call(method, url, body, headers = {}) {
  const json = body !== undefined && !(body instanceof Blob);
  // The page's own address may hold a password, which fetch refuses.
  const response = await fetch(new URL(url, location.origin), {
    method,
    headers: json ? { ...headers, "Content-Type": "application/json" } : headers,
    body: json ? JSON.stringify(body) : body,
  }).catch(() => Promise.reject(new Refusal("The server does not answer.", 0)));
  if (response.ok) return response;
  const detail = (await response.json().catch(() => null))?.detail;
  throw new Refusal(detail ?? `The server answered ${response.status}.`, response.status);
}

export const request = async (...parts) => (await call(...parts)).json().catch(() => null);

let toastTimer;
export function say(message, tone = "good", undo = null) {
  const toast = find("#toast");
  const [text, button] = toast.children;
  toast.className = `toast ${tone}`;
  text.textContent = message;
  button.hidden = !undo;
  button.onclick = () => {
    toast.togglePopover(false);
    return undo();
  };
  toast.togglePopover(false);
  toast.showPopover();
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => toast.togglePopover(false), undo ? UNDO_MS : TOAST_MS);
}

let refreshTimer;
let latest = 0;
/** Fetch this page again and swap in its `data-live` parts. A new result reloads all of it. */
export async function refresh() {
  const mine = ++latest;
  const response = await fetch(location.origin + location.pathname + location.search).catch(() => {});
  const html = response?.ok && (await response.text());
  if (mine !== latest) return;
  if (response?.status === 401) return location.reload(); // The session has ended.
  // A lecture whose file was overwritten with a good copy goes on under another id.
  if (response?.status === 404) return location.assign("/");
  if (html) swap(new DOMParser().parseFromString(html, "text/html"));
  watch();
}

function swap(fresh) {
  if (fresh.body.dataset.edition !== document.body.dataset.edition) return location.reload();
  const focused = document.activeElement;
  for (const part of document.querySelectorAll("[data-live]")) {
    const replacement = fresh.getElementById(part.id);
    for (const { id } of part.querySelectorAll("details[id][open]")) fresh.getElementById(id)?.setAttribute("open", "");
    if (!replacement.isEqualNode(part)) part.replaceWith(replacement);
  }
  if (!focused.isConnected) document.getElementById(focused.id)?.focus();
}

function watch() {
  clearTimeout(refreshTimer);
  if (find("[data-busy]")) refreshTimer = setTimeout(refresh, REFRESH_MS);
  else if (find("[data-watched]") && !document.hidden) refreshTimer = setTimeout(refresh, IDLE_REFRESH_MS);
}

/** Whether the element with the focus has its own use for a key. */
function takes(target, key) {
  if (target.closest("dialog")) return true;
  if (target.closest(".player")) return false;
  if (target.matches("[data-time]")) return !/^[a-z ]$/.test(key);
  if (target.matches("[type=checkbox]")) return key === " ";
  return target.matches("input, select");
}

/** Run `actions[key]` when that key is pressed, in either case, unless it is being typed. */
export function shortcuts(actions) {
  function actionOf(event) {
    const key = event.key?.length === 1 ? event.key.toLowerCase() : event.key;
    const combined = event.ctrlKey || event.metaKey || event.altKey;
    if (!Object.hasOwn(actions, key) || combined || event.defaultPrevented || takes(event.target, key)) return;
    event.preventDefault(); // Or Space would also press the button that has the focus.
    return actions[key];
  }
  addEventListener("keyup", actionOf);
  addEventListener("keydown", (event) => {
    const action = actionOf(event);
    if (!event.repeat || REPEATING.includes(event.key)) action?.(event);
  });
}

// The second half of a double click, or a held Enter, would act on whatever came next.
function once(event) {
  if (!(event.detail > 1 || (event.repeat && event.key === "Enter"))) return;
  if (!event.target.closest("button:not([data-key], [data-repeats])")) return;
  event.preventDefault();
  event.stopImmediatePropagation();
}
addEventListener("click", once, true);
addEventListener("keydown", once, true);

addEventListener("unhandledrejection", (event) => {
  say(event.reason.message, "bad");
  if (event.reason instanceof Refusal) event.preventDefault();
});

addEventListener("click", async ({ target }) => {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(target);
  const { method, url, done, undo, opens, closes } = target.closest("button")?.dataset ?? {};
  if (opens) document.getElementById(opens).showModal();
  if (method || closes !== undefined) target.closest("dialog")?.close();
  if (!method) return;
  await request(method, url);
  say(done, "good", undo && (() => request(undo, url).then(refresh)));
  await refresh();
});

addEventListener("keydown", ({ key }) => key === "Escape" && find(".menu[open]")?.removeAttribute("open"));

// What was typed into a dialog and not saved is gone when it closes.
addEventListener("close", ({ target }) => target.querySelector?.("form")?.reset(), true);

addEventListener("change", ({ target }) => {
  if (!target.matches("[data-pseudonyms]")) return;
  for (const link of target.closest(".menu").querySelectorAll("a")) {
    const address = new URL(link.href);
    target.checked ? address.searchParams.set("pseudonyms", true) : address.searchParams.delete("pseudonyms");
    link.href = address;
  }
});

// A form with `data-method` sends its file, or else its fields as JSON, to the API. A PATCH has
// only the fields that were changed.
addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.dataset.method) return;
  event.preventDefault();
  const { file, ...fields } = Object.fromEntries(new FormData(form));
  for (const { name, value, defaultValue } of form.dataset.method === "PATCH" ? form.elements : []) {
    if (value === defaultValue) delete fields[name];
  }
  const query = file ? `?${new URLSearchParams({ name: file.name })}` : "";
  await request(form.dataset.method, form.dataset.url + query, file ?? fields);
  location.reload();
});

// A picture whose recording has gone leaves a blank, not a broken image.
addEventListener("error", ({ target }) => target.matches?.("img") && target.removeAttribute("src"), true);

find("#theme").addEventListener("click", () => {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.setItem("theme", (dataset.theme = dark ? "light" : "dark"));
});

find("#sign-out")?.addEventListener("click", async () => location.assign((await request("POST", "/sign-out")).location));

addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
document.addEventListener("visibilitychange", () => document.hidden || (find("[data-watched]") && refresh()));
watch();
