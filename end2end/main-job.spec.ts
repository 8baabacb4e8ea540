import { expect } from "@playwright/test";
import { EMAIL, field, fill, notice, PASSWORD, press, rows, test } from "./fixtures";

test("an administrator goes from nothing to live 429s, and revokes the key", async ({ page, server }) => {
  await press(page, "Create tenant");
  await fill(page, { Name: "Acme" });
  await press(page, "Create tenant");
  await press(page, "Add limit");
  await fill(page, { Amount: "3", Window: "1h" });
  await press(page, "Save limit");
  await expect(rows(page, "Limits")).toContainText(["3 requests per hour per API key"]);

  await press(page, "Create key");
  await fill(page, { Name: "Production" });
  await press(page, "Issue key");
  const key = await page.locator("#secret").innerText();
  await page.reload();
  await expect(rows(page, "API keys"), "a reload issues no second key").toHaveCount(1);
  expect(await page.content()).not.toContain(key);

  await page.getByRole("link", { name: "Tokens" }).click();
  await fill(page, { Name: "Backend" });
  await press(page, "Create token");
  const token = await page.locator("#secret").innerText();

  await page.goto("/tenants/acme");
  await expect(rows(page, "Budgets")).toContainText(["3 left of 3"]);
  const check = { key, ip: "198.51.100.9" };
  expect(await server.checks(2, check, token)).toEqual([200, 200]);
  await expect(rows(page, "Budgets")).toContainText([/1 left of 3\s*Production/]);
  expect(await server.checks(3, check, token)).toEqual([200, 429, 429]);
  await expect(rows(page, "Budgets")).toContainText(["Exhausted"]);
  await expect(rows(page, "Recent 429s")).toContainText([/Production.*ip·/, /3 requests per hour/]);
  expect(await page.content()).not.toContain(check.ip);

  await press(page, "Keys");
  await press(page, "Production");
  await press(page, "Revoke");
  await press(page, "Revoke key");
  await expect(rows(page, "API keys")).toContainText(["Revoked"]);
  expect(await server.checks(1, check, token)).toEqual([401]);
});

test("signing in leads back to the page that was asked for", async ({ page, server }) => {
  await page.getByRole("button", { name: "Sign out" }).click();
  await page.goto(server.setupLink);
  await expect(page.getByRole("heading")).toHaveText("This link no longer works");

  await page.goto("/plans");
  await fill(page, { Email: EMAIL, Password: "not the password" });
  await press(page, "Sign in");
  await expect(page.getByRole("alert")).toHaveText("The email or the password is wrong.");
  await expect(field(page, "Email")).toHaveValue(EMAIL);
  await fill(page, { Password: PASSWORD });
  await press(page, "Sign in");
  await expect(page).toHaveURL("/plans");
});

test("a tenant's settings, suspension and deletion take effect", async ({ page, server }) => {
  await server.tenant({ limits: [{ name: "all", limit: 1, window: "1h" }] });
  await page.goto("/tenants/acme/settings");
  await fill(page, { "Time zone": "Europe/Atlantis", "Exempt networks": "10.0.0.0/8\n\n192.0.2.1" });
  await press(page, "Save settings");
  await expect(field(page, "Time zone")).toHaveAccessibleDescription(/must be an IANA time zone/);
  await fill(page, { "Time zone": "Europe/Berlin" });
  await press(page, "Save settings");
  await expect(page.getByText("Time zone: Europe/Berlin")).toBeVisible();
  expect(await server.checks(2, { ip: "192.0.2.1" })).toEqual([200, 200]);

  await press(page, "Settings");
  await press(page, "Suspend tenant");
  await press(page, "Suspend tenant");
  await expect(page.getByText("Suspended")).toBeVisible();
  expect(await server.checks(1)).toEqual([403]);
  await press(page, "Resume tenant");
  await expect(page.getByText("Suspended")).toBeHidden();
  expect(await server.checks(2)).toEqual([200, 429]);

  await press(page, "Delete tenant");
  await press(page, "Delete tenant");
  await expect(page.getByText("No tenants yet")).toBeVisible();
});

test("support resets and blocks an address that appears in no URL", async ({ page, server }) => {
  await server.tenant({ limits: [{ name: "per-ip", per: ["ip"], limit: 1, window: "1h" }] });
  const ip = "203.0.113.7";
  expect(await server.checks(2, { ip })).toEqual([200, 429]);
  await page.goto("/tenants/acme/controls");

  for (const [action, done, status] of [
    ["Block", "Blocked for 1 hour.", 429],
    ["Reset", "Reset: per-ip and logins-per-ip.", 429],
    ["Unblock", "Any block on them is lifted.", 200],
  ] as const) {
    await fill(page, { "IP address": ip });
    await press(page, action);
    await expect(notice(page)).toHaveText(done);
    await expect(page).toHaveURL("/tenants/acme/controls");
    expect(await server.checks(1, { ip })).toEqual([status]);
  }
});
