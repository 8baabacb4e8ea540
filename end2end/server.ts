import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

/** A new installation in a folder of its own. */
export class Server {
  url = "http://127.0.0.1:0";
  setupLink = "";
  private readonly folder = mkdtempSync(join(tmpdir(), "ebbgate-"));
  private readonly binary: string;
  private readonly token: string;
  private process?: ChildProcess;

  constructor(build: string) {
    const binaries = process.env.EBBGATE_BINARIES;
    if (!binaries) throw new Error("EBBGATE_BINARIES is not set; run ./dev browser");
    this.binary = join(binaries, build);
    const create = ["token", "create", "--role=admin", "--name=Tests"];
    this.token = execFileSync(this.binary, create, { cwd: this.folder, env: {} }).toString().trim();
  }

  /** On a free port at first, and on the same one after a stop. */
  async start(): Promise<void> {
    const serve = ["serve", "--private-webhooks", `--listen=${new URL(this.url).host}`];
    const child = spawn(this.binary, serve, {
      cwd: this.folder,
      env: {},
      stdio: ["ignore", "pipe", "inherit"],
    });
    this.process = child;
    for await (const line of createInterface(child.stdout)) {
      const address = line.match(/http:\S+/)?.[0];
      if (address?.includes("/setup")) this.setupLink = address;
      else if (address) this.url = address;
      if (this.setupLink) return;
    }
    throw new Error("Ebbgate did not start");
  }

  async stop(): Promise<void> {
    if (this.process?.kill()) await once(this.process, "exit");
  }

  async remove(): Promise<void> {
    await this.stop();
    rmSync(this.folder, { recursive: true });
  }

  call(method: string, path: string, body?: object, token: string = this.token): Promise<Response> {
    const headers = { authorization: `Bearer ${token}` };
    return fetch(this.url + path, { method, headers, body: body && JSON.stringify(body) });
  }

  /** The reply of a call that must succeed. */
  async json(method: string, path: string, body?: object) {
    const response = await this.call(method, path, body);
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  }

  async tenant(settings: object): Promise<void> {
    await this.json("PUT", "/v1/tenants/acme", { name: "Acme", ...settings });
  }

  /** The statuses of `count` failed logins at the tenant `acme`. */
  async logins(count: number, account: string): Promise<number[]> {
    const [statuses, attempt] = [[] as number[], { tenant: "acme", account, ip: "203.0.113.7" }];
    while (statuses.length < count)
      statuses.push((await this.call("POST", "/v1/login/attempt", attempt)).status);
    return statuses;
  }

  /** The statuses of `count` checks for the tenant `acme`, one after another. */
  async checks(count: number, fields: object = {}, token?: string): Promise<number[]> {
    const statuses = [];
    while (statuses.length < count) {
      statuses.push((await this.call("POST", "/v1/check", { tenant: "acme", ...fields }, token)).status);
    }
    return statuses;
  }
}
