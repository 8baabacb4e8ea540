import { expect } from "@playwright/test";
import { field, fill, press, rows, test } from "./fixtures";

const perKey = { name: "per-key", per: ["key"], limit: 100, window: "1m" };

test("every preset saves, and reads back as a sentence", async ({ page, server }) => {
  await server.tenant({});
  const presets = {
    "Per key": "100 requests per minute per API key",
    "Per address, with bursts": "60 requests per minute per IP address",
    "Monthly quota": "1,000,000 requests per calendar month",
    "Model tokens": "100,000 tokens per minute per API key",
    "Even stream": "10 requests per second",
    "Jobs at once": "5 requests at once",
  };
  await page.goto("/tenants/acme/limits");
  for (const [preset, sentence] of Object.entries(presets)) {
    await press(page, "Add limit");
    await press(page, preset);
    await expect(page.locator(".sentence")).toHaveText(sentence);
    await press(page, "Save limit");
  }
  await expect(rows(page, "Limits")).toContainText(Object.values(presets));
});

test("a fault is shown at its field, and nothing typed is lost", async ({ page, server }) => {
  await server.tenant({});
  await page.goto("/tenants/acme/limits/editor?preset=per-ip");
  await fill(page, { Amount: "1,000", Window: "300d", Routes: "POST /reports/{id} 5\n/search/**" });
  await fill(page, { "Bucket size": "1000", End: "2099-02-01T09:30" });
  await page.getByLabel("Shadow").check();
  await press(page, "Save limit");
  await expect(field(page, "Window")).toHaveAccessibleDescription(/may be kept for at most 25 hours/);
  await expect(field(page, "Window")).toBeFocused();

  await fill(page, { Window: "1h" });
  await press(page, "Save limit");
  await expect(rows(page, "Limits")).toHaveCount(1);
  const tenant = await server.json("GET", "/v1/tenants/acme");
  expect(tenant.limits).toMatchObject([
    {
      limit: 1000,
      window: "1h",
      shadow: true,
      until: "2099-02-01T09:30:00Z",
      routes: [{ pattern: "POST /reports/{id}", weight: 5 }, "/search/**"],
    },
  ]);
});

test("an edit that restarts the counters is warned of first", async ({ page, server, build }) => {
  await server.tenant({ limits: [perKey] });
  await page.goto("/tenants/acme/limits/editor?edit=per-key");
  await page.getByLabel("Token bucket").check();
  if (build === "plain") await press(page, "Save limit");
  await expect(page.getByText("Saving restarts this limit's counters")).toBeVisible();
  await press(page, "Save limit");
  await expect(rows(page, "Limits")).toContainText(["Token bucket"]);
});

test("two people editing at once do not overwrite each other", async ({ page, server }) => {
  await server.tenant({ limits: [perKey] });
  await page.goto("/tenants/acme/limits/editor?edit=per-key");
  await server.tenant({ limits: [{ ...perKey, limit: 7 }] });
  await fill(page, { Amount: "200" });
  await press(page, "Save limit");
  await expect(page.getByRole("alert")).toContainText("someone else has changed this limit, to 7 requests");
  await expect(field(page, "Amount")).toHaveValue("200");

  // Having been told, they may go ahead; and an edit of another limit is no conflict.
  await server.tenant({
    limits: [
      { ...perKey, limit: 7 },
      { ...perKey, name: "other" },
    ],
  });
  await press(page, "Save limit");
  await expect(rows(page, "Limits")).toContainText(["200 requests per minute", "other"]);
});

test("a plan's limit is overridden for a tenant and for a key, and comes back", async ({ page, server }) => {
  await page.goto("/plans");
  await press(page, "Create plan");
  await fill(page, { Name: "growth" });
  await press(page, "Create plan");
  await expect(page).toHaveURL("/plans/growth");
  await server.tenant({ plan: "growth" });
  await press(page, "Add limit");
  await expect(page.getByText("applies to 1 tenant on this plan")).toBeVisible();
  await press(page, "Save limit");
  await expect(page).toHaveURL("/plans/growth");
  const { id, key } = await server.json("POST", "/v1/tenants/acme/keys", { name: "Batch" });

  for (const [path, amount] of [
    ["/tenants/acme/limits", "50"],
    [`/tenants/acme/keys/${id}`, "1"],
  ] as const) {
    await page.goto(path);
    await press(page, "Override per-key");
    await expect(page.getByText("it overrides the inherited")).toBeVisible();
    await fill(page, { Amount: amount });
    await press(page, "Save limit");
    await expect(rows(page, "Limits")).toContainText([new RegExp(`${amount} request.*Override`)]);
  }
  expect(await server.checks(2, { key })).toEqual([200, 429]);

  await press(page, "Remove per-key");
  await expect(page.getByText("In its place: 50 requests per minute")).toBeVisible();
  await press(page, "Remove limit");
  await expect(rows(page, "Limits")).toContainText(["Inherited"]);
  expect(await server.checks(1, { key })).toEqual([200]);
});

test("editing one default login limit keeps the others", async ({ page, server }) => {
  await server.tenant({});
  await page.goto("/tenants/acme/limits");
  await press(page, "Edit logins-per-account");
  await fill(page, { Amount: "10" });
  await press(page, "Save limit");
  await expect(rows(page, "Login limits")).toContainText([
    "5 failed",
    "10 failed logins per hour",
    "100 failed",
  ]);
});

test("the read-back follows what is typed", { tag: "@islands" }, async ({ page, server }) => {
  await server.tenant({});
  await page.goto("/tenants/acme/limits/editor");
  await fill(page, { Amount: "50", Window: "1 day" });
  await page.getByLabel("API key").uncheck();
  await page.getByLabel("IP address").check();
  await expect(page.locator(".sentence")).toHaveText("50 requests per day per IP address");
  await expect(page.locator(".notes")).toContainText(/at most 1 d .*NAT/);
  await fill(page, { Window: "soon" });
  await expect(page.locator(".summary")).toContainText("window must be a duration");
});
