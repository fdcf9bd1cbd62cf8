"use strict";
(() => {
  const root = document.documentElement;
  const all = (selector) => [...document.querySelectorAll(selector)];
  const byId = (id) => document.getElementById(id);
  root.classList.add("scripted");

  // A browser may refuse storage to a file.
  const remembered = (use) => {
    try {
      return use(localStorage);
    } catch {
      return null;
    }
  };
  const theme = remembered((storage) => storage.getItem("logweir-theme"));
  if (theme) root.dataset.theme = theme;

  function switchTheme() {
    const now = root.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
    root.dataset.theme = now === "dark" ? "light" : "dark";
    remembered((storage) => storage.setItem("logweir-theme", root.dataset.theme));
  }

  function applyFilter() {
    const words = byId("filter").value.toLowerCase().split(/\s+/).filter(Boolean);
    const [isOn, entries] = [words.length > 0, all("[data-search]")];
    // Where the page has worker-1, that word does not mean worker-10.
    const tests = words.map((word) => {
      const hasWhole = ({ dataset }) => dataset.search.split(word).slice(1).some((rest) => !/^\d/.test(rest));
      return /\d$/.test(word) && entries.some(hasWhole) ? hasWhole : ({ dataset }) => dataset.search.includes(word);
    });
    entries.forEach((entry) => (entry.hidden = !tests.every((test) => test(entry))));
    all(".timeline a").forEach((row) => (row.hidden = byId(row.hash.slice(1)).hidden));
    all(".entries, .rest").forEach((part) => (part.hidden = isOn && !part.querySelector("[data-search]:not([hidden])")));
    if (isOn) all(".rest").forEach((rest) => (rest.open = true));
    const leftOut = all("[data-left-out]").reduce((sum, part) => sum + Number(part.dataset.leftOut), 0);
    const unseen = leftOut ? `; ${leftOut} more are not in this page` : "";
    const count = entries.filter((entry) => !entry.hidden).length;
    byId("matches").textContent = isOn ? `${count} of ${entries.length}${unseen}` : "";
  }

  // The address holds the open finding and the filter, as in #f2&filter=worker-1, so that Back and a link keep both.
  function addressed() {
    const parts = new URLSearchParams(location.hash.slice(1));
    return { id: [...parts.keys()].find((key) => key !== "filter"), filter: parts.get("filter") };
  }

  function address(id) {
    const filter = byId("filter")?.value;
    return "#" + [id, filter && new URLSearchParams({ filter })].filter(Boolean).join("&");
  }

  function followAddress() {
    const { id, filter } = addressed();
    const entry = id && byId(id);
    if (byId("filter")) {
      byId("filter").value = filter ?? "";
      applyFilter();
    }
    if (!entry?.matches(".entry")) return;
    entry.hidden = false;
    for (let part = entry; part; part = part.parentElement) {
      part.hidden = false;
      if (part.matches("details")) part.open = true;
    }
    entry.scrollIntoView();
    entry.querySelector("summary").focus({ preventScroll: true });
  }

  function onFilter() {
    applyFilter();
    history.replaceState(null, "", address());
  }

  function move(by) {
    const stops = all(".entry > summary, .line > summary, a.stop").filter((stop) => stop.checkVisibility());
    const at = stops.findLastIndex((stop) => (stop.matches("a") ? stop : stop.parentElement).contains(document.activeElement));
    stops[at < 0 ? 0 : at + by]?.focus();
  }

  function copy(button) {
    const text = button.closest(".copyable").querySelector("pre");
    all(".copy").forEach((other) => (other.textContent = "Copy"));
    // Selecting the text serves where the clipboard is out of reach.
    getSelection().selectAllChildren(text);
    const done = (word) => {
      all(".copy").forEach((other) => (other.textContent = other === button ? word : "Copy"));
    };
    (navigator.clipboard?.writeText(text.textContent) ?? Promise.reject()).then(() => done("Copied"), () => done("Selected"));
  }

  function expand(button) {
    const open = button.textContent === "Expand all";
    all(".entry, .rest").forEach((entry) => (entry.open = open));
    button.textContent = open ? "Collapse all" : "Expand all";
  }

  document.addEventListener("DOMContentLoaded", followAddress);
  addEventListener("hashchange", followAddress);
  document.addEventListener("input", ({ target }) => target.id === "filter" && onFilter());

  document.addEventListener("click", (event) => {
    const target = event.target.closest("a, button");
    if (target?.matches(".theme")) switchTheme();
    else if (target?.matches(".copy")) copy(target);
    else if (target?.id === "expand") expand(target);
    else if (target?.matches('a[href^="#f"], a[href^="#o"]') && !event.ctrlKey && !event.metaKey) {
      event.preventDefault();
      history.pushState(null, "", address(target.hash.slice(1)));
      followAddress();
    }
  });

  document.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.target.id === "filter") {
      if (event.key === "Escape") event.target.value = "";
      else if (event.key !== "Enter") return;
      onFilter();
      move(0);
    } else if (event.target.matches("input, textarea, select")) {
      if (event.key !== "Escape") return;
      event.target.blur();
    } else if (event.key === "/") document.querySelector("#filter, #search, textarea")?.focus();
    else if (event.key === "j") move(1);
    else if (event.key === "k") move(-1);
    else return;
    event.preventDefault();
  });
})();
