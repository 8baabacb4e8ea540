import { defineConfig } from "@playwright/test";
import type { Options } from "./fixtures";

export default defineConfig<Options>({
  forbidOnly: true,
  fullyParallel: true,
  workers: 2,
  timeout: 120_000,
  expect: { timeout: 10_000 },
  reporter: "list",
  use: {
    launchOptions: { executablePath: process.env.EBBGATE_CHROMIUM },
    screenshot: "only-on-failure",
  },
  // There is one dashboard, and it must work in all three ways.
  projects: [
    { name: "islands", use: { build: "islands" } },
    { name: "without wasm", use: { build: "plain" }, grepInvert: /@islands/ },
    {
      name: "without scripts",
      use: { build: "plain", javaScriptEnabled: false },
      grepInvert: /@islands|@scripts/,
    },
  ],
});
