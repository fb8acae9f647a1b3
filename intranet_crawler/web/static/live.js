// Keeps the status page up to date in place. Reloading it would move the keyboard's focus.
const PAUSE_MS = 2000;
const follow = document.getElementById("follow");

// Replaces only the nodes that differ, so that a link keeps the focus while the figures around it change.
function update(shown, fresh) {
  if (shown.isEqualNode(fresh)) return;
  if (!shown.cloneNode().isEqualNode(fresh.cloneNode())) {
    shown.replaceWith(fresh);
    return;
  }
  const before = [...shown.childNodes];
  const after = [...fresh.childNodes];
  before.forEach((child, at) => (at < after.length ? update(child, after[at]) : child.remove()));
  shown.append(...after.slice(before.length));
}

async function refresh() {
  const response = await fetch(location.href, { cache: "no-store" });
  if (!response.ok) throw new Error(response.statusText);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  update(document.getElementById("live"), page.getElementById("live"));
}

async function tick() {
  const began = performance.now();
  if (follow.control.checked && !document.hidden) {
    document.getElementById("lost").hidden = await refresh().then(() => true, () => false);
  }
  // Counting a large store is slow, and should not keep a core from the crawl.
  setTimeout(tick, Math.max(PAUSE_MS, 10 * (performance.now() - began)));
}

follow.hidden = false;
setTimeout(tick, PAUSE_MS);
