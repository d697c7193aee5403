// Not a module, so that it runs before the first paint and the page does not flash.
document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "";
