import AxeBuilder from "@axe-core/playwright";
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
    await fill(page, { Email: EMAIL });
    await choosePassword(page);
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

/** What the page says has been done. */
export function notice(page: Page): Locator {
  return page.locator("main > .notice");
}

export async function choosePassword(page: Page): Promise<void> {
  await fill(page, { Password: PASSWORD, "Repeated password": PASSWORD });
  await press(page, "Create account");
}

/** Signs in as someone who has just been invited. */
export async function become(page: Page, server: Server, role: string): Promise<void> {
  const tenant = ["owner", "viewer"].includes(role) ? "acme" : undefined;
  const { link } = await server.json("POST", "/v1/accounts", { email: `${role}@example.com`, role, tenant });
  await page.goto(link);
  await choosePassword(page);
}

/** The page is accessible, and nothing on it is too wide. Both need scripts to tell. */
export async function inspect(page: Page): Promise<void> {
  if (test.info().project.name !== "islands") return;
  const { violations } = await new AxeBuilder({ page }).analyze();
  const faults = violations.map(({ id, nodes }) => `${id}: ${nodes[0]?.html}`);
  const tooWide = await page
    .locator("html, main .scrolls:not(section > h2 ~ *)")
    .evaluateAll((all) =>
      all.filter((one) => one.scrollWidth > one.clientWidth).map((one) => one.ariaLabel ?? "page"),
    );
  expect.soft([...faults, ...tooWide.map((what) => `too wide: ${what}`)], page.url()).toEqual([]);
}
