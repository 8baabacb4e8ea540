"""Asks Ebbgate about one request: python3 check.py KEY"""

import json
import os
import sys
from urllib.error import HTTPError
from urllib.request import Request, urlopen

URL = os.environ.get("EBBGATE_URL", "http://127.0.0.1:8429")


def check(key: str, ip: str, method: str, path: str) -> tuple[int, dict[str, str]]:
    """The status and headers for your own reply. Serve the request only after a 200."""
    body = json.dumps({"key": key, "ip": ip, "method": method, "path": path}).encode()
    token = {"Authorization": f"Bearer {os.environ['EBBGATE_TOKEN']}"}
    try:
        reply = urlopen(Request(f"{URL}/v1/check", body, token), timeout=1)
    except HTTPError as refusal:
        reply = refusal
    except OSError:
        return 503, {}
    with reply:
        # Your own token is no fault of the client's.
        if reply.headers["x-ebbgate-error"] == "invalid_token":
            return 503, {}
        headers = reply.headers.items()
        return reply.status, {name: value for name, value in headers if name.startswith(("ratelimit", "retry-after"))}


if __name__ == "__main__":
    print(json.dumps(check(sys.argv[1], "192.0.2.1", "GET", "/items")))
