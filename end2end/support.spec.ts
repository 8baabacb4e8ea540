import { createHmac } from "node:crypto";
import { expect } from "@playwright/test";
import { EMAIL, field, fill, inspect, notice, PASSWORD, press, rows, test } from "./fixtures";

test("support finds out why an address is refused, and resets it from its 429", async ({ page, server }) => {
  await server.tenant({ limits: [{ name: "per-ip", per: ["ip"], limit: 1, window: "1h" }] });
  const ip = "203.0.113.7";
  await page.goto("/tenants/acme/try");
  await fill(page, { "IP address": ip });
  await press(page, "Try");
  await expect(page.locator("pre")).toContainText(/200 OK.*ratelimit/is);
  await inspect(page);
  expect(await server.checks(2, { ip }), "the trial spent nothing").toEqual([200, 429]);

  await page.goto("/denials");
  await press(page, "Why is someone refused?");
  await fill(page, { Identifier: ip });
  await press(page, "Look up");
  await expect(notice(page)).toContainText("being refused at acme");
  await expect(page).toHaveURL("/look-up");
  await inspect(page);

  await page.goto("/tenants/acme/denials");
  await press(page, "1 request per hour per IP address");
  await press(page, "Reset the counter");
  expect(await server.checks(1, { ip })).toEqual([200]);
});

test("an administrator lifts a lockout", async ({ page, server }) => {
  await server.tenant({});
  await server.logins(6, "someone");
  await expect(async () => {
    await page.goto("/logins");
    expect(await rows(page, "Active lockouts").count()).toBe(1);
  }).toPass();
  await press(page, "Unlock");
  await expect(page.getByText("Nobody is locked out.")).toBeVisible();
  expect(await server.logins(1, "someone")).toEqual([200]);
});

test("an import shows its errors, then a preview, and its keys work", async ({ page, server }) => {
  const upload = async (expiry: string) => {
    const text = `Our customers\r\nTenant;Key;Key name;Expires\r\nAcme;sk_4f9a7c21e8b3d605;Production;${expiry}\r\n`;
    await field(page, "File").setInputFiles({
      name: "keys.csv",
      mimeType: "text/csv",
      buffer: Buffer.from(text),
    });
    await press(page, "Preview");
    await inspect(page);
  };
  await page.goto("/import");
  await upload("soon");
  await expect(rows(page, "Errors")).toContainText([/Row 3.*must be a date/]);
  await upload("31.12.2099");
  expect(await page.content()).not.toContain("sk_4f9a7c21e8b3d605;");
  await press(page, "Import all");
  await expect(notice(page)).toHaveText("Imported 1 new tenant and 1 key.");
  expect(await server.checks(1, { key: "sk_4f9a7c21e8b3d605" })).toEqual([200]);
});

/** RFC 6238, as an authenticator app would do it. */
function oneTimeCode(base32: string): string {
  const digit = (letter: string) =>
    "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567".indexOf(letter).toString(2).padStart(5, "0");
  const key = [...base32].map(digit).join("").match(/.{8}/g) ?? [];
  const step = Buffer.alloc(8);
  step.writeBigUInt64BE(BigInt(Math.floor(Date.now() / 30_000)));
  const hash = createHmac("sha1", Buffer.from(key.map((byte) => Number.parseInt(byte, 2))))
    .update(step)
    .digest();
  return String((hash.readUInt32BE(hash.readUInt8(19) & 15) & 0x7fffffff) % 1e6).padStart(6, "0");
}

test("a second factor is set up, and a recovery code signs in", async ({ page }) => {
  await page.getByRole("link", { name: "Your account" }).click();
  await press(page, "Set up");
  await fill(page, {
    Code: oneTimeCode(await page.locator("#secret").innerText()),
    "Current password": PASSWORD,
  });
  await press(page, "Turn on");
  const [recovery = ""] = (await page.locator("#secret").innerText()).split("\n");
  await inspect(page);

  await page.getByRole("button", { name: "Sign out" }).click();
  await fill(page, { Email: EMAIL, Password: PASSWORD });
  await press(page, "Sign in");
  await fill(page, { Code: recovery });
  await press(page, "Sign in");
  await page.goto("/account");
  await expect(page.getByText("9 recovery codes left")).toBeVisible();
});
