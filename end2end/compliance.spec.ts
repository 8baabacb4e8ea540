import { readFile } from "node:fs/promises";
import { expect, type Page } from "@playwright/test";
import { become, field, fill, inspect, notice, press, rows, test } from "./fixtures";

async function download(page: Page, link: string): Promise<string> {
  const [file] = await Promise.all([page.waitForEvent("download"), press(page, link)]);
  return readFile(await file.path(), "utf8");
}

test("a compliance officer declares a store, sets a rule, and is told of a breach", async ({
  page,
  server,
}) => {
  await server.tenant({});
  await become(page, server, "compliance");
  const declare = async (country: string) => {
    await page.goto("/privacy");
    await press(page, "Store default");
    await field(page, "Country").selectOption(country);
    await fill(page, { Provider: "Example Hosting" });
    await press(page, "Save declaration");
  };
  await declare("DE");
  await expect(rows(page, "Locations").first()).toContainText(/Germany.*Example Hosting.*EEA/);

  await page.goto("/tenants/acme/privacy");
  await fill(page, { "Residency rule": "FR" });
  await press(page, "Save privacy settings");
  await expect(field(page, "Residency rule")).toHaveAccessibleDescription(/is not met by the store/);
  await inspect(page);
  await fill(page, { "Residency rule": "EEA" });
  await press(page, "Save privacy settings");

  await declare("US");
  await expect(notice(page)).toContainText("1 critical finding");
  await page.goto("/tenants/acme/privacy");
  await expect(page.getByRole("list", { name: "Open findings" })).toContainText(
    "in breach of its residency rule",
  );
  await expect(rows(page, "History")).toContainText(["United States", /Germany.*Later declared/]);

  await page.goto("/tenants/acme/limits");
  await expect(page.getByRole("link", { name: /Add limit|Create key/ })).toHaveCount(0);
});

test("a compliance officer shortens retention, checks it, and exports the report", async ({
  page,
  server,
}) => {
  await server.tenant({ limits: [{ name: "per-ip", per: ["ip"], limit: 1, window: "2h" }] });
  await server.checks(2, { ip: "203.0.113.7" });
  await become(page, server, "compliance");
  await page.goto("/privacy");
  await press(page, "Edit retention");
  await fill(page, { "IP counters": "1h" });
  await press(page, "Save retention");
  await expect(page.getByRole("alert")).toContainText("per-ip of the tenant acme");
  await fill(page, { "IP counters": "3h" });
  await press(page, "Save retention");
  await press(page, "Check now");
  await expect(rows(page, "What is held").first()).toContainText(/IP counters.*3 hours.*Within policy/);

  await press(page, "Edit the record");
  await field(page, "You act as").selectOption("controller");
  await fill(page, { "Operator: name": "=Example Ltd" });
  await press(page, "Save record");
  expect(await download(page, "Export the report as CSV")).toContain("'=Example Ltd");
  await press(page, "Compliance report");
  await expect(rows(page, "Locations").first()).toContainText("Missing");
  await expect(page.locator("body")).not.toContainText(/compliant/i);
  await inspect(page);
});

test("a compliance officer answers and erases for one person", async ({ page, server }) => {
  await server.tenant({});
  expect((await server.logins(6, "someone@example.com")).at(-1)).toBe(429);
  await become(page, server, "compliance");
  const ask = async (button: string) => {
    await page.goto("/privacy");
    await field(page, "Login account").check();
    await fill(page, { Identifier: " SOMEONE@example.com", "Your reference": "DSR-14" });
    await press(page, button);
    await inspect(page);
  };

  await ask("Look up");
  await expect(rows(page, "429s")).toHaveCount(1);
  expect(JSON.parse(await download(page, "Download as JSON")).information.rights).toContain(
    "supervisory authority",
  );

  await ask("Erase…");
  await press(page, "Erase");
  await expect(page.getByRole("alert")).toContainText("Nothing has been erased yet");
  await page.getByLabel("End these lockouts too").check();
  await press(page, "Erase");
  await expect(page.getByRole("heading", { name: "Receipt of erasure" })).toBeVisible();
  await inspect(page);
  expect(await server.logins(1, "someone@example.com")).toEqual([200]);

  await press(page, "Subject requests");
  await expect(rows(page, "Requests")).toContainText([/DSR-14.*Erasure.*Handled/, /DSR-14.*Access.*Handled/]);
  await page.goto("/audit");
  await expect(rows(page, "Audit log").first()).toContainText("subject.erase");
  expect((await page.content()).toLowerCase()).not.toContain("someone@");
});
