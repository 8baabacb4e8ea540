import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect } from "@playwright/test";
import { fill, inspect, press, rows, test } from "./fixtures";

test("an administrator adds a webhook, sees it fail, and sees it recover", async ({ page }) => {
  let status = 500;
  const receiver = createServer((_, reply) => reply.writeHead(status, { connection: "close" }).end());
  await once(receiver.listen(0, "127.0.0.1").unref(), "listening");
  await page.goto("/alerts");
  await fill(page, { URL: `http://127.0.0.1:${(receiver.address() as AddressInfo).port}/hook` });
  await page.getByLabel("A quota at 80%").check();
  await press(page, "Add webhook");
  await expect(page.locator("#secret")).toHaveText(/^whsec_/);
  await press(page, "Done");

  const reloadUntil = (states: RegExp[]) =>
    expect(async () => {
      await page.reload();
      await expect(rows(page, "Deliveries")).toContainText(states, { timeout: 100 });
    }).toPass();
  await press(page, "Send a test");
  await reloadUntil([/Waiting.*answered 500/]);
  await inspect(page);
  status = 204;
  await press(page, "Send a test");
  await reloadUntil([/Delivered/, /Delivered/]);
});

test("an outbound budget shows its upstream's 429s and the jobs given up", async ({ page, server }) => {
  await page.goto("/outbound");
  await press(page, "Create budget");
  await fill(page, { Name: "Acme" });
  await press(page, "Create tenant");
  expect(await server.checks(2)).toEqual([200, 200]);
  await server.json("POST", "/v1/outbound/acme/refused", { retry_after: "1h" });
  await server.json("POST", "/v1/outbound/acme/given-up");

  await page.goto("/outbound");
  await expect(rows(page, "Outbound budgets")).toContainText([/Acme.*Paused.*2\s*1\s*1/]);
  await inspect(page);
  await press(page, "Acme");
  await expect(page.locator(".stats")).toContainText(/Jobs given up\s*1/);
  await inspect(page);
  await press(page, "The upstream answered 429");
  await press(page, "Reset the counter");
  expect(await server.checks(1)).toEqual([200]);
});

test("the API reference needs nothing from elsewhere", { tag: "@scripts" }, async ({ page }) => {
  await page.goto("/docs");
  await expect(page.getByText("Decide whether a request may go ahead")).toBeVisible();
});
