// Asks Ebbgate about one request: node check.mjs KEY
import { fileURLToPath } from "node:url";

const url = process.env.EBBGATE_URL ?? "http://127.0.0.1:8429";

/**
 * The status and headers for your own reply. Serve the request only after a 200.
 * @param {{ key: string, ip: string, method: string, path: string }} request
 * @returns {Promise<[number, Record<string, string>]>}
 */
export async function check(request) {
  try {
    const reply = await fetch(`${url}/v1/check`, {
      method: "POST",
      headers: { authorization: `Bearer ${process.env.EBBGATE_TOKEN}` },
      body: JSON.stringify(request),
      signal: AbortSignal.timeout(1000),
    });
    await reply.arrayBuffer();
    // Your own token is no fault of the client's.
    if (reply.headers.get("x-ebbgate-error") === "invalid_token") return [503, {}];
    const headers = [...reply.headers].filter(([name]) => /^(ratelimit|retry-after)/.test(name));
    return [reply.status, Object.fromEntries(headers)];
  } catch {
    return [503, {}];
  }
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const request = { key: process.argv[2] ?? "", ip: "192.0.2.1", method: "GET", path: "/items" };
  console.log(JSON.stringify(await check(request)));
}
