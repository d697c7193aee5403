// Excluding somebody: it first says what would be deleted.

import { find, refresh, request, say } from "./page.js";

const NAMED = 8;
const form = find("#exclude");
const dialog = find("#loss");
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

async function list(which, query, message) {
  await request("PUT", `/api/consent?list=${which}&${query}`);
  form.reset();
  say(message);
  await refresh();
}

form.addEventListener("change", () => form.elements.name.setAttribute("list", `${form.elements.label.value}s`));
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const query = new URLSearchParams(new FormData(form));
  if (event.submitter?.value) return list("opt-ins", query, "Opted in. The next night tracks these lectures.");
  const { lectures, co_taught, corrections, names } = await request("GET", `/api/consent/loss?${query}`);
  const [summary, which] = dialog.querySelectorAll("p");
  summary.textContent = lectures
    ? `This deletes the results of ${counted(lectures, "lecture")}, ${co_taught} of them co-taught, ` +
      `and ${counted(corrections, "correction")}. It cannot be undone.`
    : "No stored lecture has this name. Later recordings that have it will not be tracked.";
  which.textContent = names.slice(0, NAMED).join(", ") + (lectures > NAMED ? ", and more" : "");
  dialog.onsubmit = (confirmed) => {
    confirmed.preventDefault();
    dialog.close();
    return list("exclusions", query, "Excluded.");
  };
  dialog.showModal();
});
