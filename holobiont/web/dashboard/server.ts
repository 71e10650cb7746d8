// The way to the server that sent this page. A key is held in memory only, and sent only there.

/** The server wants a key, or another one. */
export class Refused extends Error {
  constructor(
    message: string,
    readonly isKeyKnown: boolean,
  ) {
    super(message);
  }
}

export class Server {
  key = "";

  /** Paths are relative, so that the page works under a proxy's prefix too. */
  async send(path: string, body?: unknown, signal?: AbortSignal): Promise<Response> {
    const headers = new Headers(this.key ? { authorization: `Bearer ${this.key}` } : {});
    if (body !== undefined) headers.set("content-type", "application/json");
    const method = body === undefined ? "GET" : "POST";
    const response = await fetch(path, {
      method,
      headers,
      body: JSON.stringify(body),
      signal,
      redirect: "error",
    });
    if (response.ok) return response;
    const said = await response.json().catch(() => undefined);
    const message = String(said?.error?.message ?? `the server answered ${response.status}`);
    throw [401, 403].includes(response.status)
      ? new Refused(message, response.status === 403)
      : new Error(message);
  }
}

export interface Chunk {
  id?: string;
  choices?: { delta?: { content?: string | null } }[];
  error?: { message: string };
  holobiont?: { type: string; swarm: string };
}

/** The chunks of a streamed completion. */
export async function* chunksOf({ body }: Response): AsyncGenerator<Chunk> {
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let read = await reader?.read(); read && !read.done; read = await reader?.read()) {
    const lines = (rest + read.value).split("\n");
    rest = lines.pop() ?? "";
    for (const data of lines.filter((line) => line.startsWith("data:")).map((line) => line.slice(5).trim())) {
      if (data === "[DONE]") return;
      const chunk: Chunk = JSON.parse(data);
      if (chunk.error) throw new Error(chunk.error.message);
      yield chunk;
    }
  }
  throw new Error("the answer broke off");
}
