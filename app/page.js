// What every page gets from scripts, with or without wasm: times in the viewer's zone, copying,
// printing, and "/" for the search field. Without it, times are in UTC and say so.

/** @type {Record<string, Intl.DateTimeFormatOptions>} */
const STYLES = {
  seconds: { timeStyle: "medium", hourCycle: "h23" },
  minutes: { timeStyle: "short", hourCycle: "h23" },
  weekday: { weekday: "short", hour: "2-digit", minute: "2-digit", hourCycle: "h23" },
  full: { dateStyle: "medium", timeStyle: "short", hourCycle: "h23" },
};
const FORMATS = new Map(
  Object.entries(STYLES).map(([name, style]) => [name, new Intl.DateTimeFormat("en-GB", style)]),
);
const ZONE = new Intl.DateTimeFormat().resolvedOptions().timeZone;

/** Shows its time in a shadow root, so that the markup which the islands own stays as it is. */
class LocalTime extends HTMLElement {
  static observedAttributes = ["data-at", "data-style"];
  #shown = this.attachShadow({ mode: "open" });

  attributeChangedCallback() {
    const format = FORMATS.get(this.dataset.style ?? "");
    if (format && this.dataset.at) this.#shown.textContent = format.format(new Date(this.dataset.at));
  }
}
customElements.define("local-time", LocalTime);

for (const name of document.querySelectorAll(".zone")) name.textContent = ZONE;

// The server reads and writes these fields in UTC.
for (const input of document.querySelectorAll("input")) {
  if (input.type !== "datetime-local") continue;
  const utc = new Date(`${input.defaultValue}Z`);
  if (input.defaultValue && !Number.isNaN(utc.getTime())) {
    input.defaultValue = new Date(utc.getTime() - utc.getTimezoneOffset() * 60_000)
      .toISOString()
      .slice(0, 19);
  }
  input.form?.addEventListener("formdata", ({ formData }) => {
    const typed = new Date(input.value);
    if (!Number.isNaN(typed.getTime())) formData.set(input.name, typed.toISOString().slice(0, 19));
  });
}

for (const button of document.querySelectorAll("button")) {
  const source = document.getElementById(button.dataset.copies ?? "");
  // The clipboard exists only in a secure context.
  if (source && isSecureContext) {
    button.hidden = false;
    button.addEventListener("click", async () => {
      await navigator.clipboard.writeText(source.textContent);
      button.lastChild?.replaceWith("Copied");
    });
  } else if ("prints" in button.dataset) {
    button.hidden = false;
    button.addEventListener("click", () => print());
  }
}

addEventListener("keydown", (event) => {
  const search = document.querySelector(".find input");
  const typing = event.target instanceof Element && event.target.matches("input, textarea, select");
  if (event.key === "/" && !typing && !event.ctrlKey && !event.metaKey && search instanceof HTMLElement) {
    event.preventDefault();
    search.focus();
  }
});

export {};
