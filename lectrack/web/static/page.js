// What every page has: requests to the API, messages, and parts that keep themselves up to date.

const REFRESH_MS = 2000;
const TOAST_MS = 7000;

export const find = (selector) => document.querySelector(selector);

/** Something to tell the user, and no fault in a script. */
export class Refusal extends Error {}

/** Call the API. A refusal is thrown, and shown to the user unless the caller catches it. */
export async function request(method, url, body) {
  const json = body !== undefined && !(body instanceof Blob);
  // The page's own address may hold a password, which fetch refuses.
  const response = await fetch(new URL(url, location.origin), {
    method,
    headers: json ? { "Content-Type": "application/json" } : {},
    body: json ? JSON.stringify(body) : body,
  }).catch(() => Promise.reject(new Refusal("The server does not answer.")));
  const answer = await response.json().catch(() => null);
  if (!response.ok) throw new Refusal(answer?.detail ?? `The server answered ${response.status}.`);
  return answer;
}

let toastTimer;
export function say(message, tone = "good") {
  const toast = find("#toast");
  toast.className = `toast ${tone}`;
  toast.textContent = message;
  toast.togglePopover(false);
  toast.showPopover();
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => toast.togglePopover(false), TOAST_MS);
}

let refreshTimer;
let latest = 0;
/** Fetch this page again and swap in its `data-live` parts. A new result reloads all of it. */
export async function refresh() {
  const mine = ++latest;
  const response = await fetch(location.origin + location.pathname + location.search).catch(() => {});
  const html = response?.ok && (await response.text());
  if (mine !== latest) return;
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
}

/** Run `actions[key]` when that key is pressed outside a field. */
export function shortcuts(actions) {
  addEventListener("keydown", (event) => {
    const action = actions[event.key];
    const typing = event.target.closest("input:not([type=range]), select, dialog");
    const pressing = event.key === " " && event.target.closest("button, summary");
    const combined = event.ctrlKey || event.metaKey || event.altKey;
    if (!action || typing || pressing || combined || event.defaultPrevented) return;
    event.preventDefault();
    action(event);
  });
}

addEventListener("unhandledrejection", (event) => {
  say(event.reason.message, "bad");
  if (event.reason instanceof Refusal) event.preventDefault();
});

addEventListener("click", async ({ target }) => {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(target);
  const { method, url, done, opens, closes } = target.closest("button")?.dataset ?? {};
  if (opens) document.getElementById(opens).showModal();
  if (method || closes !== undefined) target.closest("dialog")?.close();
  if (!method) return;
  await request(method, url);
  say(done);
  await refresh();
});

addEventListener("keydown", ({ key }) => key === "Escape" && find(".menu[open]")?.removeAttribute("open"));

// A form with `data-method` sends its file, or else its fields as JSON, to the API.
addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.dataset.method) return;
  event.preventDefault();
  const { file, ...fields } = Object.fromEntries(new FormData(form));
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

watch();
