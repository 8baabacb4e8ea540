import { expect, type Page } from "@playwright/test";
import { become, inspect, test } from "./fixtures";
import type { Server } from "./server";

/** Something for every list, under the longest names that are allowed. */
async function furnish(server: Server): Promise<void> {
  await server.json("PUT", "/v1/stores/default", { country: "US", provider: "P".repeat(120) });
  await server.json("PUT", "/v1/plans/growth", { limits: [{ name: "all", limit: 2, window: "1h" }] });
  await server.tenant({
    name: "Acme ".repeat(24),
    plan: "growth",
    limits: [{ name: "per-ip", per: ["ip"], limit: 9, window: "1m" }],
  });
  const { key } = await server.json("POST", "/v1/tenants/acme/keys", {
    name: "W".repeat(120),
    scopes: ["read"],
  });
  await server.checks(4, { key, ip: "203.0.113.7" });
  await server.logins(6, "someone");
  await server.json("POST", "/v1/privacy/access", { ip: "203.0.113.7", reference: "DSR-1" });
}

/** Inspects one page of each kind that links lead to, and returns their kinds. */
async function crawl(page: Page): Promise<string[]> {
  const kindOf = ({ pathname }: URL) =>
    pathname.replace(/\/(keys|people|members|tokens|denials|nodes)\/[^/]+/, "/$1/*");
  const found = new Map([["/", "/"]]);
  for (const address of found.values()) {
    await page.goto(address);
    await inspect(page);
    const links = await page
      .locator("a[href]")
      .evaluateAll((all) => all.map((link) => (link as HTMLAnchorElement).href));
    const isPage = (link: string) => !/\/(exports?|docs)\b/.test(link) || link.includes("format=html");
    for (const link of links.filter(isPage)) {
      if (!found.has(kindOf(new URL(link)))) found.set(kindOf(new URL(link)), link);
    }
  }
  return [...found.keys()];
}

for (const [colorScheme, width] of [
  ["light", 1440],
  ["dark", 390],
] as const) {
  test.describe(`${colorScheme}, ${width} px`, { tag: "@islands" }, () => {
    test.use({ colorScheme, viewport: { width, height: 900 } });
    test.slow();

    test("an administrator's pages are accessible and fit", async ({ page, server }) => {
      await inspect(page);
      await furnish(server);
      expect((await crawl(page)).length).toBeGreaterThan(55);
      for (const path of ["/nowhere", "/sign-in"]) {
        await page.goto(path);
        await inspect(page);
      }
    });

    test("the portal is accessible and fits", async ({ page, server }) => {
      await furnish(server);
      await become(page, server, "owner");
      expect((await crawl(page)).length).toBeGreaterThan(14);
    });
  });
}
