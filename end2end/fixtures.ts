import { test as base, expect, type Locator, type Page } from "@playwright/test";
import { Server } from "./server";

export const EMAIL = "admin@example.com";
export const PASSWORD = "correct horse battery";

export interface Options {
  build: "islands" | "plain";
}

/** Each test gets its own installation, and a page on which the administrator is signed in. */
export const test = base.extend<Options & { server: Server }>({
  build: ["islands", { option: true }],

  server: async ({ build }, use) => {
    const server = new Server(build);
    await server.start();
    await use(server);
    await server.remove();
  },

  baseURL: ({ server }, use) => use(server.url),

  page: async ({ page, server }, use) => {
    const complaints: string[] = [];
    page.on("pageerror", (error) => complaints.push(error.message));
    page.on("console", (message) => {
      // A form that comes back with an error has a 4xx status, and some tests stop the server.
      const refused = /status of 4\d\d/.test(message.text()) && !message.location().url.includes("/assets/");
      const expected = refused || message.text().includes("net::ERR_");
      if (["error", "warning"].includes(message.type()) && !expected) complaints.push(message.text());
    });
    page.on("request", (request) => {
      if (!request.url().startsWith(server.url)) complaints.push(`a request to ${request.url()}`);
    });

    await page.goto(server.setupLink);
    await fill(page, { Email: EMAIL, Password: PASSWORD, "Repeated password": PASSWORD });
    await press(page, "Create account");
    await expect(page.getByRole("heading", { name: "Overview" })).toBeVisible();
    await use(page);
    await page.close();
    expect(complaints).toEqual([]);
  },
});

export async function fill(page: Page, fields: Record<string, string>): Promise<void> {
  for (const [label, value] of Object.entries(fields)) await field(page, label).fill(value);
}

export function field(page: Page, label: string): Locator {
  return page.getByLabel(label, { exact: true });
}

/** Clicks the button or link of that name in the page's content. */
export async function press(page: Page, name: string): Promise<void> {
  const [main, options] = [page.getByRole("main"), { name, exact: true }];
  await main.getByRole("button", options).or(main.getByRole("link", options)).click();
}

export function rows(page: Page, table: string): Locator {
  return page.getByRole("group", { name: table, exact: true }).locator("tbody tr");
}
