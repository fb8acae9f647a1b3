// Keeps the status page up to date in place. Reloading it would move the keyboard's focus.
const PAUSE_MS = 2000;
const follow = document.getElementById("follow");

async function refresh() {
  const live = document.getElementById("live");
  const response = await fetch(location.href, { cache: "no-store" });
  if (!response.ok) throw new Error(response.statusText);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById("live");
  if (!fresh.isEqualNode(live) && !live.contains(document.activeElement)) live.replaceWith(fresh);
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
