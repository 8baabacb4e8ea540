import { expect } from "@playwright/test";
import { become, choosePassword, field, fill, inspect, press, rows, test } from "./fixtures";

const limits = [{ name: "per-key", per: ["key"], limit: 2, window: "1h" }];

test("an owner manages keys and members, and gets no further budget by it", async ({ page, server }) => {
  await server.json("PUT", "/v1/plans/starter", { limits, max_keys: 1 });
  await server.tenant({ plan: "starter" });
  await become(page, server, "owner");
  const issue = async () => {
    await page.goto("/portal/keys");
    await press(page, "Create key");
    await fill(page, { Name: "Production" });
    await press(page, "Issue key");
  };
  await issue();
  await inspect(page);
  const key = await page.locator("#secret").innerText();
  expect(await server.checks(1, { key })).toEqual([200]);
  await issue();
  await expect(page.getByRole("alert")).toContainText("allows 1 active key");

  await page.goto("/portal/keys");
  await press(page, "Find a leaked key");
  await fill(page, { Key: `Authorization: Bearer ${key}` });
  await press(page, "Find");
  await press(page, "Rotate");
  await press(page, "Rotate");
  const next = await page.locator("#secret").innerText();
  expect([await server.checks(1, { key }), await server.checks(1, { key: next })]).toEqual([[200], [429]]);

  await page.goto("/portal/members");
  await fill(page, { Email: "colleague@example.com" });
  await field(page, "Role").selectOption("viewer");
  await press(page, "Invite");
  await page.goto(await page.locator("#secret").innerText());
  await choosePassword(page);
  await expect(page).toHaveURL("/portal");
});

test("a viewer sees their quotas, 429s and data, and can change nothing", async ({ page, server }) => {
  await server.json("PUT", "/v1/stores/default", { country: "DE", provider: "Example Hosting" });
  await server.json("PUT", "/v1/tenants/other", { name: "Other" });
  await server.tenant({ limits });
  const { key } = await server.json("POST", "/v1/tenants/acme/keys", { name: "Production" });
  await server.checks(3, { key });
  await become(page, server, "viewer");

  await expect(rows(page, "Budgets")).toContainText([/0 left of 2.*Exhausted/]);
  await expect(page.getByRole("main")).toContainText("Germany");
  await press(page, "2 requests per hour per API key");
  await expect(page.getByRole("heading", { name: "What to do about 429s" })).toBeVisible();
  await page.goto("/portal/privacy");
  await press(page, "Compliance report");
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Compliance report: Acme");
  await expect(page.locator("body")).not.toContainText("Other");

  await page.goto("/portal/keys");
  await press(page, "Production");
  await expect(page.getByRole("main").getByRole("button")).toHaveCount(0);
  expect((await page.goto("/tenants/other"))?.status()).toBe(403);
});
