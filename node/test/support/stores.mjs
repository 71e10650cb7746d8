import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { setImmediate } from "node:timers/promises";

/** A key-value store that lets other work run between any two of its steps. */
export class MemoryStore {
  entries = new Map();
  reads = 0;
  lost = 0;

  async get(key) {
    await setImmediate();
    this.reads++;
    return this.entries.get(key);
  }

  async compareAndSet(key, version, value) {
    await setImmediate();
    const wins = (this.entries.get(key)?.version ?? null) === version;
    if (wins) this.entries.set(key, { value, version: (version ?? 0) + 1 });
    else this.lost++;
    return wins;
  }
}

export async function listen(t, handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  t.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/** Serves a store to other processes, as an object store would: with ETags. */
export function serveStore(t, store) {
  return listen(t, async (request, response) => {
    const key = request.url.slice(1);
    if (request.method === "PUT") {
      const version = Number(request.headers["if-match"]) || null;
      response.writeHead((await store.compareAndSet(key, version, await buffer(request))) ? 200 : 412).end();
    } else {
      const entry = await store.get(key);
      response.writeHead(entry ? 200 : 404, { etag: entry?.version ?? "" }).end(entry?.value);
    }
  });
}

export function httpStore(url) {
  return {
    async get(key) {
      const response = await fetch(`${url}/${key}`);
      return response.ok
        ? { value: await response.arrayBuffer(), version: response.headers.get("etag") }
        : null;
    },
    async compareAndSet(key, version, body) {
      const headers = version ? { "if-match": version } : { "if-none-match": "*" };
      return (await fetch(`${url}/${key}`, { method: "PUT", headers, body })).ok;
    },
  };
}
