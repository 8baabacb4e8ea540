// Stands in for the islands in a build without wasm. It fetches the page again and swaps in only
// its live figures, so no form loses what was typed.

const EVERY = 1000;

/**
 * @param {Element} figures
 * @returns {Promise<boolean>} Whether the server answered.
 */
async function refresh(figures) {
  const response = await fetch(location.href, { signal: AbortSignal.timeout(5 * EVERY) });
  if (response.status >= 500) return false;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const latest = page.querySelector("[data-live]");
  // The session has ended or the tenant is gone; the page itself says which.
  if (!latest) location.reload();
  // Someone who is on a link there with the keyboard would lose their place.
  else if (!figures.querySelector(":focus-visible")) figures.replaceChildren(...latest.childNodes);
  return true;
}

const figures = document.querySelector("[data-live]");
while (figures) {
  await new Promise((wake) => setTimeout(wake, EVERY));
  if (document.hidden) continue;
  const answered = await refresh(figures).catch(() => false);
  figures.closest(".live")?.classList.toggle("stale", !answered);
}

export {};
