// Stands in for the islands in a build without wasm. It fetches the page again and swaps in only
// its live figures, so no form loses what was typed.

const EVERY = 1000;

/**
 * @param {Element} figures
 * @returns {Promise<boolean>} Whether the server answered.
 */
async function refresh(figures) {
  const response = await fetch(location.href, {
    headers: { "x-refresh": "1" },
    signal: AbortSignal.timeout(5 * EVERY),
  });
  if (response.status >= 500) return false;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const latest = page.querySelector("[data-live]");
  // The session has ended or the tenant is gone; the page itself says which.
  if (!latest) location.reload();
  // Someone who is on a link there, or reading a table that they opened, would lose their place.
  else if (!figures.querySelector(":focus-visible, :active, details[open]"))
    figures.replaceChildren(...latest.childNodes);
  return true;
}

const figures = document.querySelector("[data-live]");
while (figures) {
  await new Promise((wake) => setTimeout(wake, EVERY));
  if (document.hidden || document.querySelector(".pause :checked")) continue;
  const answered = await refresh(figures).catch(() => false);
  figures.closest(".live")?.classList.toggle("stale", !answered);
}

export {};
