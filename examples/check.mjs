// Asks Ebbgate about one request: node check.mjs KEY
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
    const headers = [...reply.headers].filter(([name]) => /^(ratelimit|retry-after)/.test(name));
    return [reply.status, Object.fromEntries(headers)];
  } catch {
    return [503, {}];
  }
}

const key = process.argv[2] ?? "";
console.log(JSON.stringify(await check({ key, ip: "203.0.113.7", method: "GET", path: "/items" })));
