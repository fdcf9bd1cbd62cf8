(() => {
  const all = (selector, root = document) => [...root.querySelectorAll(selector)];
  const byId = (id) => document.getElementById(id);
  const MOST_FOLLOWED = 2000;

  // The server has escaped all that it sends.
  async function load(place, address, replaces) {
    let html = '<div class="failure" role="alert"><b>logweir does not answer.</b> Is it still running?</div>';
    let isOk = false;
    try {
      const answer = await fetch(address);
      if (answer.headers.get("content-type")?.startsWith("text/html")) [html, isOk] = [await answer.text(), answer.ok];
      else html = '<div class="failure" role="alert"><b>logweir refuses this.</b> Load the page again.</div>';
    } catch {}
    if (isOk && replaces) place.outerHTML = html;
    else place.innerHTML = html;
    if (!isOk) {
      const again = Object.assign(document.createElement("button"), { textContent: "Try again" });
      again.addEventListener("click", () => load(place, address, replaces));
      place.firstElementChild.append(" ", again);
    }
    settle();
  }

  const nearing = new IntersectionObserver(
    (entries) => {
      for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
        nearing.unobserve(target);
        load(target, target.dataset.whenNear, true);
      }
    },
    { rootMargin: "1200px" },
  );

  function settle() {
    all("[data-when-near]:not(.watched)").forEach((end) => (end.classList.add("watched"), nearing.observe(end)));
    highlight();
  }

  function highlight() {
    const sought = JSON.parse(byId("lines")?.dataset.sought ?? "[]").map((text) => text.toLowerCase());
    if (!sought.length || !CSS.highlights) return;
    if (!CSS.highlights.has("sought")) CSS.highlights.set("sought", new Highlight());
    const found = CSS.highlights.get("sought");
    [...found].filter((range) => range.collapsed).forEach((range) => found.delete(range));
    for (const text of all(".line .text:not(.seen)")) {
      text.classList.add("seen");
      for (const node of [text.firstChild, text.lastChild.firstChild].filter((node) => node?.data)) {
        const lower = node.data.toLowerCase();
        for (const word of sought) {
          for (let at = lower.indexOf(word); at >= 0 && at + word.length <= node.length; at = lower.indexOf(word, at + word.length)) {
            const range = new Range();
            range.setStart(node, at);
            range.setEnd(node, at + word.length);
            found.add(range);
          }
        }
      }
    }
  }

  function follow(lines) {
    const [events, status] = [new EventSource(lines.dataset.follow), byId("following")];
    let isCounted = true;
    setInterval(() => {
      if (isCounted || document.querySelector(".chosen:not([hidden])")) return;
      isCounted = true;
      load(byId("volume"), byId("volume").dataset.part);
    }, 3000);
    const show = (html) => {
      lines.insertAdjacentHTML("afterbegin", html);
      while (lines.children.length > MOST_FOLLOWED) lines.lastElementChild.remove();
      status.textContent = lines.children.length ? "Following, newest first" : "Following; no line matches yet";
      highlight();
    };
    events.addEventListener("first", ({ data }) => (lines.replaceChildren(), show(data)));
    events.addEventListener("more", ({ data }) => (show(data), (isCounted = false)));
    events.addEventListener("failed", ({ data }) => (events.close(), show(data), (status.textContent = "Stopped")));
    events.addEventListener("error", () => (status.textContent = "logweir does not answer; trying again…"));
    addEventListener("pagehide", () => events.close());
    addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
  }

  // A drag chooses whole bars, and a click one.
  function drag(brush, down) {
    const { start, step, steps } = brush.dataset;
    const [box, chosen] = [brush.getBoundingClientRect(), brush.querySelector(".chosen")];
    const bar = ({ clientX }) => Math.max(0, Math.min(steps - 1, Math.floor(((clientX - box.left) / box.width) * steps)));
    const ends = (event) => [Math.min(bar(down), bar(event)), Math.max(bar(down), bar(event)) + 1];
    const draw = (event) => {
      const [from, to] = ends(event);
      chosen.hidden = false;
      Object.assign(chosen.style, { left: `${(from / steps) * 100}%`, width: `${((to - from) / steps) * 100}%` });
    };
    const stop = () => ((chosen.hidden = true), (brush.onpointermove = brush.onpointerup = null));
    brush.setPointerCapture(down.pointerId);
    draw(down);
    Object.assign(brush, { onpointermove: draw, onpointercancel: stop });
    brush.onpointerup = (event) => {
      const address = new URL(location);
      const [since, until] = ends(event).map((at) => new Date((Number(start) + at * step) * 1000).toISOString().replace(".000", ""));
      ["after", "follow"].forEach((key) => address.searchParams.delete(key));
      Object.entries({ since, until }).forEach(([key, time]) => address.searchParams.set(key, time));
      stop();
      location.assign(address.pathname + address.search);
    };
  }

  document.addEventListener("DOMContentLoaded", async () => {
    // The end of a page comes with its content, so a page that ends here was cut off.
    const waiting = document.querySelector(".waiting.first:last-child");
    if (waiting) Object.assign(waiting, { className: "failure", textContent: "logweir stopped before it had answered." });
    if (matchMedia("(max-width: 900px)").matches) all(".facets").forEach((facets) => (facets.open = false));
    document.querySelector(".one-log .marked")?.scrollIntoView({ block: "center" });
    all("[data-follow]").forEach(follow);
    settle();
    // One after another, so that each is there as soon as it can be.
    for (const place of all("[data-part]")) await load(place, place.dataset.part);
  });

  document.addEventListener(
    "toggle",
    ({ target }) => {
      const place = target.open && target.querySelector(":scope > [data-when-open]:not(.asked)");
      if (place) place.classList.add("asked"), load(place, place.dataset.whenOpen);
    },
    true,
  );
  document.addEventListener("pointerdown", (event) => {
    const brush = event.button === 0 && event.target.closest(".brush");
    if (brush) drag(brush, event);
  });
  document.addEventListener("change", ({ target }) => target.matches(".search select") && target.form.requestSubmit());
  document.addEventListener("formdata", ({ formData }) => {
    for (const [key, value] of [...formData]) if (value === "") formData.delete(key);
  });
  document.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.target.form?.requestSubmit();
    if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, textarea, select")) return;
    if (/^[1-5]$/.test(event.key)) all(".bar nav a")[event.key - 1].click();
  });
})();
