import AxeBuilder from "@axe-core/playwright";
import { expect } from "@playwright/test";
import { field, fill, press, rows, test } from "./fixtures";

const limits = [{ name: "all", limit: 2, window: "1h" }];

test("figures move while a half-typed search stays", { tag: "@scripts" }, async ({ page, server }) => {
  await server.tenant({ limits });
  await page.goto("/");
  await field(page, "Find a tenant").pressSequentially("ac");
  await server.checks(5);
  await expect(rows(page, "Recent 429s")).toHaveCount(3);
  await expect(page.locator(".pressure")).toContainText("0 left of 2");
  await expect(page.locator(".stats")).toContainText("60.0% of 5 checks");

  await page.keyboard.type("me\n");
  await expect(page).toHaveURL("/tenants?search=acme");
  await expect(rows(page, "Tenants")).toHaveCount(1);
});

test("a lost connection shows, and recovers", { tag: "@scripts" }, async ({ page, server }) => {
  await server.tenant({ limits });
  await page.goto("/tenants/acme");
  await server.stop();
  await expect(page.getByText("Connection lost")).toBeVisible();
  await server.start();
  await server.checks(1);
  await expect(rows(page, "Budgets")).toContainText(["1 left of 2"]);
  await expect(page.getByText("Connection lost")).toBeHidden();
});

test("a live page leaves when its session ends", async ({ page, context }) => {
  await context.request.post("/sign-out");
  await expect(page.getByRole("heading", { name: "Sign in" })).toBeVisible();
});

test("older denials are a link away", async ({ page, server }) => {
  await server.tenant({ limits });
  await server.checks(62);
  await page.goto("/tenants/acme/denials");
  await expect(page.getByRole("link", { name: "Older" })).toBeVisible();
  await expect
    .poll(async () => (await (await server.call("GET", "/v1/tenants/acme/denials")).json()).items.length)
    .toBe(60);
  await page.reload();
  await press(page, "Older");
  await expect(rows(page, "Recent 429s")).toHaveCount(10);
});

test("a new key can be copied", { tag: "@islands" }, async ({ page, server, context }) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await server.tenant({});
  await page.goto("/tenants/acme/new-key");
  await fill(page, { Name: "Production" });
  await press(page, "Issue key");
  await press(page, "Copy");
  await expect(page.getByRole("button", { name: "Copied" })).toBeVisible();
  expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(
    await page.locator("#secret").innerText(),
  );
});

for (const [colorScheme, width] of [
  ["light", 1440],
  ["dark", 390],
] as const) {
  test(`every page is accessible and fits: ${colorScheme}, ${width} px`, { tag: "@islands" }, async ({
    page,
    server,
  }) => {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 900 });
    await server.call("PUT", "/v1/plans/growth", { limits });
    await server.tenant({
      name: "Acme ".repeat(24),
      plan: "growth",
      limits: [{ name: "per-ip", per: ["ip"], limit: 9, window: "1m" }],
    });
    const { id, key } = await (
      await server.call("POST", "/v1/tenants/acme/keys", { name: "W".repeat(120) })
    ).json();
    await server.checks(4, { key, ip: "203.0.113.7" });

    const tenant = [
      "",
      "/limits",
      "/limits/editor",
      "/keys",
      "/new-key",
      `/keys/${id}`,
      "/denials",
      "/controls",
      "/settings",
      "/delete",
    ];
    const others = [
      "/",
      "/tenants",
      "/new-tenant",
      "/plans",
      "/plans/growth",
      "/denials",
      "/tokens",
      "/audit",
      "/sign-in",
      "/nowhere",
    ];
    for (const path of [...tenant.map((rest) => `/tenants/acme${rest}`), ...others]) {
      await page.goto(path);
      const scrolling = await page
        .locator(".scrolls")
        .evaluateAll((tables) => tables.filter((table) => table.scrollWidth > table.clientWidth).length);
      expect.soft(scrolling, `tables that do not fit on ${path}`).toBe(0);
      const { violations } = await new AxeBuilder({ page }).analyze();
      expect
        .soft(
          violations.map(({ id, nodes }) => `${id}: ${nodes[0]?.html}`),
          path,
        )
        .toEqual([]);
      expect
        .soft(await page.evaluate(() => document.documentElement.scrollWidth), path)
        .toBeLessThanOrEqual(width);
    }
  });
}
