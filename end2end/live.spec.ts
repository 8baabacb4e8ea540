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
  await expect.poll(async () => (await server.json("GET", "/v1/tenants/acme/denials")).items.length).toBe(60);
  await page.goto("/tenants/acme/denials");
  await press(page, "Older");
  await expect(rows(page, "Recent 429s")).toHaveCount(10);
});

test("a new key can be copied", { tag: "@scripts" }, async ({ page, server, context }) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await server.tenant({});
  await page.goto("/tenants/acme/new-key");
  await fill(page, { Name: "Production" });
  await press(page, "Issue key");
  await page.getByRole("button", { name: "Copy" }).first().click();
  await expect(page.getByRole("button", { name: "Copied" })).toBeVisible();
  expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(
    await page.locator("#secret").innerText(),
  );
});

test("the list of denials can be filtered and paused", { tag: "@scripts" }, async ({ page, server }) => {
  await server.tenant({ limits: [...limits, { name: "trial", limit: 1, window: "1h", shadow: true }] });
  await server.checks(3);
  await page.goto("/denials");
  await expect(rows(page, "Recent 429s")).toHaveCount(2);
  await field(page, "Kind").selectOption("Refused");
  await press(page, "Filter");
  await expect(page).toHaveURL(/kind=refused/);
  await expect(rows(page, "Recent 429s")).toHaveCount(1);

  const other = await page.context().newPage();
  await other.goto(page.url());
  await field(page, "Pause").check();
  await server.checks(2);
  await expect(rows(other, "Recent 429s")).toHaveCount(3);
  await expect(rows(page, "Recent 429s")).toHaveCount(1);
  await field(page, "Pause").uncheck();
  await expect(rows(page, "Recent 429s")).toHaveCount(3);
});

test.describe("in another time zone", () => {
  test.use({ timezoneId: "Asia/Tokyo" });

  test("times are typed and shown in it", { tag: "@scripts" }, async ({ page, server }) => {
    await server.tenant({});
    await page.goto("/tenants/acme/new-key");
    await fill(page, { Name: "Production", Expiry: "2099-02-01T09:30" });
    await press(page, "Issue key");
    const [key] = (await server.json("GET", "/v1/tenants/acme/keys")).items;
    expect(key.expires_at).toBe("2099-02-01T00:30:00Z");
    await page.goto(`/tenants/acme/keys/${key.id}`);
    await expect(page.locator(".facts-list")).toContainText("1 Feb 2099, 09:30");
    await expect(field(page, "Expiry")).toHaveValue("2099-02-01T09:30");
  });
});

test("the keyboard reaches the content and the search", { tag: "@scripts" }, async ({ page }) => {
  await page.keyboard.press("Tab");
  await expect(page.getByRole("link", { name: "Skip to the content" })).toBeFocused();
  await page.keyboard.press("/");
  await expect(field(page, "Find a tenant")).toBeFocused();
});
